#include "runner/phase/work.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "common/beneath.h"
#include "common/contract/inputs.h"
#include "common/file.h"
#include "common/mask.h"
#include "common/path.h"
#include "runner/phase/identity.h"
#include "runner/phase/prompt.h"
#include "runner/readers/responses.h"
#include "runner/store/runs.h"
#include "runner/supervisor/evidence.h"

#define LONGEST_RESPONSES GIB

struct attempt {
    const struct phase *phase;
    struct request request;
    struct skill skill;
    struct strings environment;
};

static void attempt_free(struct attempt *attempt)
{
    skill_free(&attempt->skill);
    strings_free(&attempt->environment);
}

/* On disk before we go on, as a later attempt decides by it whether the agent may run. */
static int save_step(struct run *run, const char *step, struct error *err)
{
    cJSON *progress = json_get(run->record, "phase");
    json_set_text(progress, "step", step);
    json_set_text(progress, "agent_run", run->task.task_id);
    if (store_begin(run->store, err) == 0 && runs_save(run->store, run->record, err) == 0 &&
        store_commit(run->store, err) == 0)
        return 0;
    store_roll_back(run->store);
    return -1;
}

static int brief_agent(struct run *run, struct attempt *attempt, struct error *err)
{
    const struct phase *phase = attempt->phase;
    struct skill *skill = &attempt->skill;
    auto_buffer struct buffer prompt = {0};
    if (skill_read(&run->reading, run->snapshot.files, run->plan->repository.subdirectory,
                   phase->skill, phase->input, skill, err) < 0)
        return -1;
    if (phase->input->length && !skill->sees_input)
        run_note(run,
                 "the agent does not see the input: the contract's sources lack " INPUT_SOURCE);
    if (prompt_build(run, skill, &prompt, err) < 0)
        return -1;
    auto_free char *tools = strings_join(&skill->tools, ",");
    strings_adopt(&attempt->environment, format(SKILL_TOOLS_VARIABLE "=%s", tools));
    if ((attempt->request.extension.read_only = !skill->writes))
        strings_add(&attempt->environment, SKILL_READ_ONLY_VARIABLE "=1");
    replace_text(&run->task.instructions, buffer_take(&prompt));
    auto_free char *masked = mask_text(&run->plan->secrets, run->task.instructions);
    buffer_add_text(&prompt, masked);
    return evidence_put(run, PHASE_PROMPT, &prompt, err);
}

static void before_worker(struct run *run, void *context)
{
    auto_error struct error err = {0};
    if (brief_agent(run, context, &err) == 0) {
        if (!run_notice_cancellation(run) && save_step(run, "started", &err) < 0)
            run_fail(run, "supervisor_error", &err);
    } else if (run->cancelled) {
        run_end_cancelled(run);
    } else {
        run_fail(run, "invalid_skill", &err);
    }
}

/* All that is read of the responses is read from our masked copy. */
static int keep_transcript(struct run *run, const cJSON *outputs, struct skill_reply *reply,
                           struct error *err)
{
    auto_free char *path = path_join(run->work, "out");
    auto_close int out = directory_open(AT_FDCWD, path);
    auto_close int raw = open_regular(out, SKILL_RESPONSES, LONGEST_RESPONSES, NULL, err);
    struct copied copied;
    if (raw < 0 || evidence_copy(run, SKILL_RESPONSES, raw, &copied, err) < 0)
        return -1;
    auto_close int kept = openat(run->evidence, SKILL_RESPONSES, O_RDONLY | O_CLOEXEC);
    auto_buffer struct buffer thinking = {0};
    if (responses_read(&run->reading, kept, outputs, &thinking, reply, err) < 0)
        return -1;
    return evidence_put(run, PHASE_THINKING, &thinking, err);
}

static void judge(struct run *run, const struct skill_reply *reply)
{
    auto_free char *telemetry = path_join(run->plan->repository.subdirectory, TELEMETRY_FOLDER);
    if (skill_status_admits_failure(reply->status))
        run_end(run, STATE_FAILED, "skill_failed", "the skill's status is %s", reply->status);
    else if (reply->fault)
        run_end(run, STATE_FAILED, "invalid_reply", "%s", reply->fault);
    json_each (path, json_get(run->record, "changed_files")) {
        if (run->state == STATE_COMPLETED && path_within(path->valuestring, telemetry))
            run_end(run, STATE_FAILED, "telemetry_changed",
                    "the change has %s, and telemetry is never committed", path->valuestring);
    }
}

static int hear_agent(struct run *run, const struct attempt *attempt, struct error *err)
{
    cleanup(skill_reply_free) struct skill_reply reply = {0};
    const cJSON *outputs = run->state == STATE_COMPLETED ? attempt->skill.outputs : NULL;
    if (keep_transcript(run, outputs, &reply, err) < 0)
        return -1;
    if (run->state != STATE_COMPLETED)
        return 0;
    auto_json cJSON *verdict = skill_reply_to_json(&reply);
    if (evidence_put_json(run, PHASE_VALIDATION, verdict, err) < 0)
        return -1;
    judge(run, &reply);
    if (run->state != STATE_COMPLETED)
        return 0;
    run_end(run, STATE_COMPLETED, NULL, "the skill %s replied: %s", attempt->phase->skill,
            reply.status);
    json_set_text(json_get(run->record, "phase"), "summary", json_text(run->record, "summary", ""));
    return save_step(run, "replied", err);
}

static void after_worker(struct run *run, void *context)
{
    auto_error struct error err = {0};
    if (hear_agent(run, context, &err) < 0 &&
        (err.number != ENOENT || run->state == STATE_COMPLETED))
        run_fail(run, "supervisor_error", &err);
}

/* Starts a run, which takes the name from `last` and the work from `replied`, if there are such. */
static cJSON *start(const struct store *store, const struct phase *phase, const cJSON *identity,
                    const cJSON *last, const cJSON *replied, struct error *err)
{
    cleanup(attempt_free) struct attempt attempt = {.phase = phase, .request = *phase->request};
    auto_free char *title = format("Run the skill %s", phase->skill);
    auto_json cJSON *members = json_object();
    auto_json cJSON *held = json_object();
    cJSON *progress =
        json_set(members, "phase", replied ? json_copy(json_get(replied, "phase")) : json_object());
    json_set(progress, "identity", json_copy(identity));
    json_set_text(held, "summary", json_text(progress, "summary", ""));
    json_set(held, "denials", json_copy(json_get(replied, "denials")));

    struct request *request = &attempt.request;
    request->instructions = title;
    request->worker = "skill";
    request->no_ask = request->no_template = true;
    request->earlier = replied;
    request->ref = json_text(replied, "base", request->ref);
    request->extension = (struct extension){.task_id = last ? NULL : request->extension.task_id,
                                            .name = phase->run_id,
                                            .renames = json_text(last, "task_id", NULL),
                                            .adopted = replied ? held : NULL,
                                            .record = members,
                                            .environment = &attempt.environment,
                                            .own_worker = true,
                                            .any_url = true,
                                            .change_optional = true,
                                            .before_worker = before_worker,
                                            .after_worker = after_worker,
                                            .context = &attempt};
    return pipeline_run(store, request, err);
}

cJSON *phase_agent_record(const struct store *store, const cJSON *record, struct error *err)
{
    const char *id = json_text(json_get(record, "phase"), "agent_run", NULL);
    return id ? runs_find(store, id, err) : json_copy(record);
}

const char *phase_step(const cJSON *record)
{
    return json_text(json_get(record, "phase"), "step", NULL);
}

cJSON *phase_work(const struct store *store, const struct phase *phase, struct error *err)
{
    auto_json cJSON *last = NULL;
    /* Whoever had the lock before us may have died. */
    if (runs_reap(store, err) < 0 || runs_named(store, phase->run_id, &last, err) < 0)
        return NULL;
    const char *step = phase_step(last);
    auto_json cJSON *identity = identity_make(store, phase, !step, err);
    if (!identity || (last && identity_check(identity, last, err) < 0))
        return NULL;
    if (step && !phase_can_go_on(phase, last))
        return take(last);
    if (!text_is(step, "replied"))
        return start(store, phase, identity, last, NULL, err);
    auto_json cJSON *replied = phase_agent_record(store, last, err);
    return replied ? start(store, phase, identity, last, replied, err) : NULL;
}

bool phase_can_go_on(const struct phase *phase, const cJSON *record)
{
    return (phase->restarts || !text_is(phase_step(record), "started")) &&
           (record_was_interrupted(record) ||
            text_is(json_text(record, "reason", NULL), "setup_failed"));
}
