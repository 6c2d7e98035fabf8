/* Smaller readers: a failed job's last output, a "#!" line, the kernel's files on cgroups, a
 * revision and a bucket's name. */
#include <stdlib.h>

#include "common/process.h"
#include "runner/bucket/bucket.h"
#include "runner/workspace/repository/mirror.h"
#include "sandbox/job.h"
#include "sandbox/limits/figures.h"
#include "sandbox/limits/hierarchy.h"
#include "tests/fuzz/input.h"

static void read_as_file(const struct buffer *content)
{
    auto_close int fd = memory_file(content->data, content->length);
    auto_free char *path = format("/proc/self/fd/%d", fd);
    auto_free char *interpreter = program_interpreter(path);
    assert(!interpreter || (text_starts(content->data, "#!") && !strpbrk(interpreter, " \n")));
    cleanup(position_free) struct position position = {0};
    if (position_find(&position, &(struct hierarchies){path, "/dev/null"}, "memory"))
        assert(text_starts(position.own, position.top));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    auto_input struct input input = input_split(bytes, length);
    auto_error struct error err = {0};
    const char *text = input.text[0];
    auto_json cJSON *report = json_unpack("{\"policy\": {\"mounts\": []}}", &err);
    auto_free char *for_output = job_advice_for_output(report, text);
    auto_free char *for_script = job_advice_for_script(report, text);
    assert(!for_output || strstr(for_output, "--ro "));
    assert(!for_script || *for_script);
    read_as_file(&input.parts[0]);
    assert(figures_get(text, "oom ") == 0 || strstr(text, "oom "));

    assert(git_start(&err) == 0);
    auto_free char *name = mirror_other_name(text);
    assert(!name || !strpbrk(name, " :*\n"));

    cleanup(bucket_close) struct bucket bucket = {0};
    setenv("AWS_ACCESS_KEY_ID", "dummy", 1);
    setenv("AWS_SECRET_ACCESS_KEY", "dummy", 1);
    /* This only reads the name. */
    if (accepted(bucket_open(&bucket, text, &err) == 0, &err))
        assert(!strpbrk(bucket.url, " \r\n?#"));
    return 0;
}
