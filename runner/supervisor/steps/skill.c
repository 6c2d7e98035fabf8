#include "runner/supervisor/steps/skill.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "common/beneath.h"
#include "common/contract/inputs.h"
#include "common/file.h"
#include "common/path.h"
#include "common/utf8.h"
#include "runner/readers/responses.h"
#include "runner/record/outcome.h"
#include "runner/store/runs.h"

#define LONGEST_RESPONSES GIB
#define SCRIPT_SECONDS 120
#define SCRIPT_OUTPUT "prompt"

static int save_record(const struct store *store, void *record, struct error *err)
{
    return runs_save(store, record, err);
}

static int save_step(const struct store *store, struct record *record, enum phase_step step,
                     struct error *err)
{
    record->phase->step = step;
    replace_text(&record->phase->agent_run, copy_text(record->task_id));
    if (store_transact(store, save_record, record, err) == 0)
        return 0;
    /* A busy store must not cost the agent's work, and the run's end has this step too. */
    if (step != PHASE_REPLIED || !store_was_busy(err))
        return -1;
    error_clear(err);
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

static int run_script(struct site *site, const struct skill *skill, struct buffer *output,
                      struct error *err)
{
    auto_free char *out = path_join(site->work, "decision-out");
    auto_close int folder = stage_make_out(site, out, err);
    struct script script = {skill->contract_path, out};
    auto_workspace struct workspace workspace = WORKSPACE_NONE;
    auto_stage struct stage stage = {.name = "decision",
                                     .log = EVIDENCE_DECISION,
                                     .describe = describe_script,
                                     .context = &script,
                                     .offline = "the decision script never has a network",
                                     .read_only = true};
    if (folder < 0 || stage_run(site, &stage, &workspace, err) < 0)
        return -1;
    if (stage.end.timed_out)
        return error_set(err, "it ran for more than %d s", SCRIPT_SECONDS);
    if (stage_failure(&stage, err) < 0 || read_regular(folder, SCRIPT_OUTPUT, MIB, output, err) < 0)
        return -1;
    const char *text = buffer_text(output);
    if (utf8_valid_length(text, strlen(text)) != output->length)
        return error_set(err, "it printed something other than UTF-8 text");
    return text_is_blank(text) ? error_set(err, "it printed nothing") : 0;
}

static int write_prompt(struct site *site, const struct skill *skill, struct task *task,
                        struct error *err)
{
    auto_buffer struct buffer printed = {0};
    if (!skill->closing && run_script(site, skill, &printed, err) < 0)
        return error_context(err, DECISION_SCRIPT " failed");
    const char *closing = skill->closing ? skill->closing : buffer_text(&printed);
    const char *first = closing + strspn(closing, " \t\r\n");
    /* Claude Code would take it for a command of its own, and never show it to the model. */
    const char *heading = *first == '/' || *first == '!' ? "## Reply\n\n" : "";
    replace_text(&task->instructions, format("%s\n%s%s%s", skill->briefing, heading, closing,
                                             text_ends(closing, "\n") ? "" : "\n"));
    auto_free char *masked = record_mask(site->record, task->instructions);
    auto_buffer struct buffer kept = {0};
    buffer_add_text(&kept, masked);
    return evidence_put(&site->evidence, PHASE_PROMPT, &kept, err);
}

static int brief_agent(struct site *site, const struct buffer *input, struct skill *skill,
                       struct briefing *briefing, struct error *err)
{
    if (skill_read(&site->reading, site->snapshot.files, site->plan->repository.subdirectory,
                   site->record->phase->identity.skill, input, skill, err) < 0)
        return -1;
    if (input->length && !skill->sees_input)
        record_note(site->record,
                    "the agent does not see the input: the contract's sources lack " INPUT_SOURCE);
    auto_free char *tools = strings_join(&skill->tools, ",");
    strings_adopt(&briefing->environment, format(SKILL_TOOLS_VARIABLE "=%s", tools));
    strings_adopt(&briefing->environment,
                  format(SKILL_SYSTEM_VARIABLE "=%zu", strlen(skill->briefing) + strlen("\n")));
    if ((briefing->read_only = !skill->writes))
        strings_add(&briefing->environment, SKILL_READ_ONLY_VARIABLE "=1");
    return write_prompt(site, skill, &briefing->task, err);
}

void skill_brief(struct site *site, const struct store *store, const struct buffer *input,
                 struct skill *skill, struct briefing *briefing)
{
    auto_error struct error err = {0};
    if (brief_agent(site, input, skill, briefing, &err) < 0)
        site_fail(site, REASON_INVALID_SKILL, &err);
    else if (!site_is_cancelled(site) && save_step(store, site->record, PHASE_STARTED, &err) < 0)
        site_fail(site, REASON_SUPERVISOR_ERROR, &err);
}

/* All that is read of the responses is read from our masked copy. */
static int keep_responses(struct site *site, const char *path, const cJSON *outputs,
                          struct skill_reply *reply, struct error *err)
{
    struct evidence *evidence = &site->evidence;
    auto_close int out = directory_open(AT_FDCWD, path);
    auto_close int raw = open_regular(out, SKILL_RESPONSES, LONGEST_RESPONSES, NULL, err);
    struct copied copied;
    if (raw < 0 || evidence_copy(evidence, SKILL_RESPONSES, raw, &copied, err) < 0)
        return -1;
    auto_close int kept = openat(evidence->folder, SKILL_RESPONSES, O_RDONLY | O_CLOEXEC);
    auto_buffer struct buffer thinking = {0};
    if (responses_read(&site->reading, kept, outputs, &thinking, reply, err) < 0)
        return -1;
    return evidence_put(evidence, PHASE_THINKING, &thinking, err);
}

static const char *committed_telemetry(const struct record *record, const char *subdirectory)
{
    auto_free char *telemetry = path_join(subdirectory, TELEMETRY_FOLDER);
    strings_each (path, &record->changed_files) {
        if (path_within(path, telemetry))
            return path;
    }
    return NULL;
}

static int judge(struct site *site, const struct store *store, const struct skill_reply *reply,
                 struct error *err)
{
    struct record *record = site->record;
    const char *telemetry = committed_telemetry(record, site->plan->repository.subdirectory);
    auto_json cJSON *validation = skill_reply_to_json(reply);
    if (evidence_put_json(&site->evidence, PHASE_VALIDATION, validation, err) < 0)
        return -1;
    if (skill_status_is_failure(reply->status)) {
        outcome_find(record, REASON_SKILL_FAILED, SKILL_FAILED_FORMAT, reply->status);
    } else if (reply->fault) {
        outcome_find(record, REASON_INVALID_REPLY, "%s", reply->fault);
    } else if (telemetry) {
        outcome_find(record, REASON_TELEMETRY_CHANGED,
                     "the change has %s, and telemetry is never committed", telemetry);
    } else {
        outcome_find(record, REASON_NONE, "the skill %s replied: %s", record->phase->identity.skill,
                     reply->status);
        replace_text(&record->phase->summary, copy_text(outcome_standing(record)->summary));
        return save_step(store, record, PHASE_REPLIED, err);
    }
    return 0;
}

void skill_hear(struct site *site, const struct store *store, const struct skill *skill,
                const char *out)
{
    bool completed = outcome_so_far(site->record) == STATE_COMPLETED;
    auto_error struct error err = {0};
    cleanup(skill_reply_free) struct skill_reply reply = {0};
    int status = keep_responses(site, out, completed ? skill->outputs : NULL, &reply, &err);
    if (completed ? status < 0 || judge(site, store, &reply, &err) < 0
                  : status < 0 && err.number != ENOENT)
        site_fail(site, REASON_SUPERVISOR_ERROR, &err);
}
