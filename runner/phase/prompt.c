#include "runner/phase/prompt.h"

#include <string.h>

#include "common/beneath.h"
#include "common/path.h"
#include "common/places.h"
#include "common/utf8.h"
#include "runner/supervisor/stage.h"

#define SCRIPT_SECONDS 120
#define SCRIPT_OUTPUT "prompt"

struct script {
    const char *contract_path;
    const char *out;
};

static void describe_script(void *context, struct job *job)
{
    const struct script *script = context;
    strings_split(&job->argv, "/bin/sh -c", ' ');
    strings_add(&job->argv, "exec python3 " DECISION_SCRIPT " \"$1\" >" JOB_OUT "/" SCRIPT_OUTPUT);
    strings_add(&job->argv, "sh");
    strings_add(&job->argv, script->contract_path);
    job->timeout_ms = (int64_t)SCRIPT_SECONDS * 1000;
    job_attach(job, script->out, JOB_OUT)->writable = true;
}

static int run_script(struct run *run, const struct skill *skill, struct buffer *output,
                      struct error *err)
{
    auto_free char *out = path_join(run->work, "decision-out");
    auto_close int folder = stage_make_out(run, out, err);
    if (folder < 0)
        return -1;
    struct script script = {skill->contract_path, out};
    cleanup(workspace_destroy) struct workspace workspace = WORKSPACE_NONE;
    cleanup(stage_free) struct stage stage = {.name = "decision",
                                              .log = "decision.log",
                                              .describe = describe_script,
                                              .context = &script,
                                              .offline = "the decision script never has a network",
                                              .read_only = true};
    auto_json cJSON *report = stage_run(run, &stage, &workspace, err);
    if (json_flag(report, "timed_out"))
        return error_set(err, "it ran for more than %d s", SCRIPT_SECONDS);
    if (stage_failure(&stage, report, err) < 0 ||
        read_regular(folder, SCRIPT_OUTPUT, MIB, output, err) < 0)
        return -1;
    const char *text = buffer_text(output);
    if (utf8_valid_length(text, strlen(text)) != output->length)
        return error_set(err, "it printed something other than UTF-8 text");
    return text[strspn(text, " \t\r\n")] ? 0 : error_set(err, "it printed nothing");
}

int prompt_build(struct run *run, const struct skill *skill, struct buffer *prompt,
                 struct error *err)
{
    auto_buffer struct buffer printed = {0};
    if (!skill->closing && run_script(run, skill, &printed, err) < 0)
        return error_context(err, DECISION_SCRIPT " failed");
    const char *closing = skill->closing ? skill->closing : buffer_text(&printed);
    buffer_format(prompt, "%s\n%s%s", skill->briefing, closing,
                  text_ends(closing, "\n") ? "" : "\n");
    return 0;
}
