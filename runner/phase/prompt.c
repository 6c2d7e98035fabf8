#include "runner/phase/prompt.h"

#include <errno.h>
#include <string.h>

#include "common/beneath.h"
#include "common/path.h"
#include "common/places.h"
#include "common/utf8.h"
#include "runner/supervisor/stage.h"

#define INPUT_SOURCE "$input"
#define SCRIPT_SECONDS 120
#define SCRIPT_OUTPUT "prompt"

static void add_block(struct buffer *prompt, const char *text)
{
    buffer_format(prompt, "%s%s%s", prompt->length ? "\n" : "", text,
                  text_ends(text, "\n") ? "" : "\n");
}

static int read_source(const struct library *library, const char *source, struct buffer *text,
                       struct error *err)
{
    auto_free char *in_spec = path_join(*source == '/' ? "" : SPEC_FOLDER, source);
    if (library_read(library, in_spec, text, err) == 0)
        return 0;
    if (err->number == ENOENT) {
        error_clear(err);
        if (library_read(library, source, text, err) == 0)
            return 0;
    }
    if (err->number == ENOENT)
        error_set(err, "it is missing, both from " SPEC_FOLDER "/ and from the workspace");
    return error_context(err, "the source %s", source);
}

static int add_context(struct buffer *prompt, const struct library *library,
                       const struct skill *skill, const struct buffer *input, struct error *err)
{
    add_block(prompt, "## Context");
    strings_each (source, &skill->sources) {
        auto_buffer struct buffer text = {0};
        if (text_is(source, INPUT_SOURCE))
            buffer_add_text(&text, buffer_text(input));
        else if (read_source(library, source, &text, err) < 0)
            return -1;
        buffer_format(prompt, "\n### %s\n", source);
        add_block(prompt, buffer_text(&text));
        if (prompt->length > TASK_INSTRUCTIONS_LIMIT / 2)
            return error_set(err, "with the source %s, the prompt is over %zu MiB", source,
                             TASK_INSTRUCTIONS_LIMIT / 2 / MIB);
    }
    return 0;
}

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

static void describe_reply(const struct skill *skill, struct buffer *text)
{
    buffer_add_text(text,
                    "## Reply\n\nEnd with a message that is one JSON object and nothing else:\n"
                    "\n    {\"status\": \"success\", \"result\": RESULT}\n\nIf you could not do "
                    "the work, make the status \"failed\". RESULT must match this JSON "
                    "Schema:\n\n```json\n");
    json_print(text, skill->outputs, true);
    buffer_add_text(text, "\n```\n");
}

static int add_decision(struct run *run, const struct library *library, const struct skill *skill,
                        struct buffer *prompt, struct error *err)
{
    auto_buffer struct buffer script = {0};
    auto_buffer struct buffer text = {0};
    int found = library_read(library, DECISION_SCRIPT, &script, err);
    if (found < 0 && err->number == ENOENT) {
        error_clear(err);
        describe_reply(skill, &text);
    } else if (found < 0 || run_script(run, skill, &text, err) < 0) {
        return error_context(err, DECISION_SCRIPT " failed");
    }
    add_block(prompt, buffer_text(&text));
    return 0;
}

int prompt_build(struct run *run, const struct library *library, const struct skill *skill,
                 const struct buffer *input, struct buffer *prompt, struct error *err)
{
    const char *text = buffer_text(&skill->text), *first = text + strspn(text, " \t\r\n");
    /* Claude Code would take it for a command of its own, and never show it to the model. */
    if (*first == '/' || *first == '!')
        add_block(prompt, "# Skill");
    add_block(prompt, text);
    if (input->length && !strings_has(&skill->sources, INPUT_SOURCE))
        run_note(run,
                 "the agent does not see the input: the contract's sources lack " INPUT_SOURCE);
    if (add_context(prompt, library, skill, input, err) < 0)
        return -1;
    return add_decision(run, library, skill, prompt, err);
}
