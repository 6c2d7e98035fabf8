#include "runner/phase/phase.h"

#include <errno.h>
#include <string.h>

#include "common/id.h"
#include "runner/phase/identity.h"
#include "runner/phase/skill.h"
#include "runner/phase/telemetry.h"
#include "runner/phase/work.h"
#include "runner/readers/responses.h"
#include "runner/store/runs.h"
#include "runner/supervisor/approval.h"
#include "runner/supervisor/evidence.h"
#include "runner/workspace/delivery/land.h"

/* The first failure stands, and a later one is added to its text. */
static void fail(cJSON *result, const char *reason, bool retryable, struct error *why)
{
    const char *first = json_text(result, "error", NULL);
    auto_free char *text = error_text(why);
    if (first)
        replace_text(&text, format("%s; and %s", first, text));
    else
        json_set_text(result, "reason", reason);
    if (!skill_status_admits_failure(json_text(result, "status", "")))
        json_set_text(result, "status", "failed");
    json_set_text(result, "error", text);
    json_set_flag(result, "retryable", retryable);
    error_clear(why);
}

/* No person sees the change before it is pushed, where these would run with a CI's rights. */
static int check_risks(const cJSON *record, struct error *err)
{
    static const char *const grave[] = {"ci_config", "hooks", "secret_leak", NULL};
    json_each (risk, json_get(record, "risks")) {
        const char *flag = json_text(risk, "flag", "");
        const char *path = cJSON_GetStringValue(json_first(json_get(risk, "paths")));
        if (!text_among(flag, grave))
            continue;
        error_set(err, "nothing is pushed, as %s %s (%s)", path ? path : "the change",
                  json_text(risk, "meaning", ""), flag);
        return error_fix(err,
                         "see it with skep review %s; to push it, repeat this with --allow-risk",
                         id_short(json_text(record, "task_id", "")));
    }
    return 0;
}

static void replace_record(cJSON **record, cJSON *newer)
{
    json_free(record);
    *record = newer;
}

/* The commit is on the record before it is pushed, so a second attempt pushes the same one. */
static int push(const struct store *store, const struct phase *phase, cJSON **record,
                struct error *err)
{
    auto_free char *trailer = identity_trailer(phase);
    auto_free char *message = format("%s\n\n%s%s%s", json_text(*record, "title", ""), trailer,
                                     phase->skill_version ? "\nSkep-Skill-Version: " : "",
                                     phase->skill_version ? phase->skill_version : "");
    struct decision decision = {
        .actor = phase->actor, .branch = phase->branch, .message = message, .detached = true};
    cJSON *newer = approval_grant(store, json_text(*record, "task_id", ""), &decision, err);
    if (newer) {
        replace_record(record, newer);
        newer = approval_publish(store, *record, NULL, phase->actor, err);
    }
    if (newer)
        replace_record(record, newer);
    return newer ? 0 : -1;
}

static void deliver(const struct store *store, const struct phase *phase, cJSON **record,
                    cJSON *result)
{
    auto_error struct error why = {0};
    bool pushed = json_first(json_get(*record, "pushes"));
    if (record_state(*record) != STATE_COMPLETED) {
        error_set(&why, "%s", json_text(*record, "summary", ""));
        fail(result, json_text(*record, "reason", ""), phase_can_go_on(phase, *record), &why);
    } else if (!phase->allow_risk && !json_get(*record, "branch") &&
               check_risks(*record, &why) < 0) {
        fail(result, "risk_flagged", false, &why);
    } else if (json_get(*record, "tree") && !pushed && push(store, phase, record, &why) < 0) {
        bool committed = text_is(json_text(*record, "branch", NULL), phase->branch);
        fail(result, "push_failed", committed && why.number != EEXIST, &why);
    } else if (json_get(*record, "tree")) {
        json_set_text(result, "sha", json_text(json_get(*record, "approval"), "commit", ""));
    }
}

static cJSON *read_validation(const cJSON *agent_record, struct error *err)
{
    cJSON *validation = evidence_read_json(agent_record, PHASE_VALIDATION, err);
    /* Until the reply is on the record, a kill or a full disk may have left half of the file. */
    if (validation || text_is(phase_step(agent_record), "replied"))
        return validation;
    error_clear(err);
    return skill_reply_to_json(&(struct skill_reply){.fault = NO_REPLY});
}

static cJSON *result_new(const struct phase *phase, const cJSON *validation, const char *commit)
{
    cJSON *result = json_object();
    json_set_text(result, "run_id", phase->run_id);
    json_set_text(result, "status", json_text(validation, "status", NULL));
    json_set(result, "result", json_copy(json_get(validation, "result")));
    json_set_text(result, "sha", commit);
    json_set_text(result, "skill_version", phase->skill_version);
    return result;
}

static void fail_telemetry(const struct phase *phase, cJSON *result, struct error *why)
{
    if (!why->fix)
        error_fix(why, "to finish, repeat the command with --run-id %s", phase->run_id);
    fail(result, "telemetry_failed", true, why);
}

static cJSON *perform(const struct store *store, const struct phase *phase,
                      struct telemetry *telemetry, struct error *err)
{
    auto_json cJSON *record = phase_work(store, phase, err);
    auto_json cJSON *agent_record = record ? phase_agent_record(store, record, err) : NULL;
    auto_json cJSON *validation = agent_record ? read_validation(agent_record, err) : NULL;
    if (!validation)
        return NULL;
    cJSON *result = result_new(phase, validation, json_text(record, "base", ""));
    auto_error struct error why = {0};
    bool written = telemetry_write(telemetry, json_text(agent_record, "evidence", ""), validation,
                                   record, &why) == 0;
    /* Before the push: whoever finds the commit then finds the reply too. */
    if (written && json_get(record, "tree"))
        telemetry_share(telemetry);
    deliver(store, phase, &record, result);
    if (!written || telemetry_conclude(telemetry, record, result, &why) < 0)
        fail_telemetry(phase, result, &why);
    return result;
}

/* Another machine pushed this commit, and was lost before it stored a result. */
static cJSON *adopt_commit(const struct phase *phase, const struct telemetry *telemetry,
                           const char *commit)
{
    auto_json cJSON *validation = telemetry_recall(telemetry, PHASE_VALIDATION);
    cJSON *result = result_new(phase, validation, commit);
    auto_error struct error why = {0};
    if (!json_flag(validation, "valid")) {
        error_set(&why, "another machine pushed this phase as %s, and its reply is %s", commit,
                  phase->bucket ? "not to be had from the bucket" : "only there");
        error_fix(&why, "repeat the command on that machine");
        fail(result, "pushed_elsewhere", phase->bucket, &why);
    } else if (telemetry_conclude(telemetry, NULL, result, &why) < 0) {
        fail_telemetry(phase, result, &why);
    }
    return result;
}

/* Sets the result of a phase that has not been done here, if another machine has done it. */
static int recall(const struct store *store, const struct phase *phase,
                  const struct telemetry *telemetry, cJSON **result, struct error *err)
{
    auto_json cJSON *own = NULL;
    auto_free char *commit = NULL;
    if (runs_named(store, phase->run_id, &own, err) < 0)
        return -1;
    /* While ours lay interrupted, another may have done it all. */
    if (phase_step(own) && !phase_can_go_on(phase, own))
        return 0;
    auto_json cJSON *record = telemetry_recall(telemetry, TELEMETRY_RECORD);
    auto_json cJSON *identity = identity_make(store, phase, true, err);
    if (!identity || (record && identity_check(identity, record, err) < 0))
        return -1;
    auto_json cJSON *stored = record ? telemetry_recall(telemetry, TELEMETRY_RESULT) : NULL;
    if (cJSON_IsObject(stored) && !json_flag(stored, "retryable"))
        *result = take(stored);
    else if (identity_find_commit(store, phase, &commit, err) < 0)
        return -1;
    else if (commit)
        *result = adopt_commit(phase, telemetry, commit);
    return 0;
}

cJSON *phase_run(const struct store *store, const struct phase *given, struct error *err)
{
    struct phase phase = *given;
    auto_free char *run_id = given->run_id ? copy_text(given->run_id) : id_new();
    auto_free char *skill = skill_name(given->skill, err);
    cleanup(telemetry_close) struct telemetry telemetry = {0};
    phase.run_id = run_id;
    phase.skill = skill;
    if (!skill || runs_check_name(run_id, err) < 0 || land_check_branch(phase.branch, err) < 0)
        return NULL;
    if (phase.skill_version && strpbrk(phase.skill_version, "\r\n")) {
        error_usage(err, "--skill-version must be one line");
        return NULL;
    }
    if (telemetry_open(&telemetry, store, &phase, err) < 0)
        return NULL;
    auto_close int lock = runs_lock_name(store, run_id, phase.request->progress, err);
    cJSON *result = NULL;
    if (lock < 0 || (given->run_id && recall(store, &phase, &telemetry, &result, err) < 0))
        return NULL;
    return result ? result : perform(store, &phase, &telemetry, err);
}
