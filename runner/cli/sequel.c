#include "runner/cli/sequel.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "castes/registry.h"
#include "common/file.h"
#include "common/id.h"
#include "common/path.h"
#include "common/utf8.h"
#include "runner/store/runs.h"
#include "runner/supervisor/evidence.h"
#include "workers/registry.h"

/* These keep the whole within one argument, which is how the shell worker passes it. */
#define OUTPUT_TAIL (16 * KIB)
#define LONGEST_EARLIER_TASK (48 * KIB)

static char *read_tail(const cJSON *record, const char *name)
{
    auto_free char *path = path_join(json_text(record, "evidence", ""), name);
    auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
    auto_buffer struct buffer text = {0};
    bool cut = lseek(fd, -(off_t)OUTPUT_TAIL, SEEK_END) > 0;
    read_all(fd, OUTPUT_TAIL, &text);
    auto_free char *tail = utf8_repair(buffer_text(&text), text.length);
    return format("%s%s", cut ? "[its start is left out]\n" : "", tail);
}

static char *compose(const cJSON *earlier, const char *task, const char *more)
{
    const cJSON *reverify = json_get(earlier, "reverify"),
                *claim = json_get(earlier, "verification");
    auto_free char *output = read_tail(earlier, EVIDENCE_VERIFY);
    struct buffer text = {0};
    buffer_format(&text,
                  "%s\n\n## The earlier run\n\nThis continues an earlier run, whose edits are "
                  "already in the workspace. Its task was:\n\n%.*s%s\n\nIt ended as %s: %s\n",
                  more, (int)LONGEST_EARLIER_TASK, task,
                  strlen(task) > LONGEST_EARLIER_TASK ? "\n[the rest is left out]" : "",
                  json_text(earlier, "state", ""), json_text(earlier, "summary", ""));
    if (outcome_named(json_text(claim, "outcome", NULL)) == OUTCOME_FAILED)
        buffer_format(&text, "\nIts own check failed: %s\n", json_text(claim, "details", ""));
    if (json_first(json_get(reverify, "commands")))
        buffer_format(&text, "\nVerification (%s), with this output:\n\n%s\n",
                      json_text(reverify, "outcome", ""), output);
    auto_free char *joined = buffer_take(&text);
    return utf8_repair(joined, strlen(joined));
}

static int check_continuable(const cJSON *earlier, const struct request *request, struct error *err)
{
    const char *id = id_short(json_text(earlier, "task_id", ""));
    const struct caste *caste = caste_named(json_text(earlier, "caste", ""));
    if (!state_is_final(record_state(earlier)))
        return error_usage(err, "run %s is still going; wait for it, or: skep cancel %s", id, id);
    if (!caste || !caste->lands_patch)
        return error_usage(err, "run %s is a %s job, which has no edits to continue from", id,
                           json_text(earlier, "caste", ""));
    if (request->ref || request->template || request->minimal ||
        (request->caste && !text_is(request->caste, caste->name)))
        return error_usage(
            err, "--continue keeps the earlier run's base, caste and grants, so it takes no "
                 "--ref, --caste, --template or --minimal");
    return 0;
}

int sequel_prepare(struct sequel *sequel, const struct store *store, const char *id,
                   struct request *request, struct error *err)
{
    const cJSON *earlier = sequel->earlier = runs_find(store, id, err);
    if (!earlier || check_continuable(earlier, request, err) < 0)
        return -1;
    auto_json cJSON *task_json = evidence_read_json(earlier, EVIDENCE_TASK, err);
    if (!task_json || !(sequel->saved = evidence_read_json(earlier, EVIDENCE_REQUEST, err)))
        return -1;
    request_inherit(request, earlier, sequel->saved);
    /* The local worker's instructions are a diff or a plan, with no room for prose. */
    bool prose = request->worker_command ||
                 !text_is(request->worker ? request->worker : DEFAULT_WORKER, DEFAULT_WORKER);
    if (prose && request->instructions[strspn(request->instructions, " \t\r\n")])
        request->instructions = sequel->instructions =
            compose(earlier, json_text(task_json, "instructions", ""), request->instructions);
    return 0;
}

void sequel_free(struct sequel *sequel)
{
    json_free(&sequel->earlier);
    json_free(&sequel->saved);
    free_at(&sequel->instructions);
}
