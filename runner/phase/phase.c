#include "runner/phase/phase.h"

#include <errno.h>
#include <string.h>

#include "common/id.h"
#include "runner/phase/identity.h"
#include "runner/phase/skill.h"
#include "runner/phase/telemetry.h"
#include "runner/phase/work.h"
#include "runner/readers/responses.h"
#include "runner/record/shapes.h"
#include "runner/store/runs.h"
#include "runner/supervisor/delivery/delivery.h"
#include "runner/supervisor/steps/skill.h"
#include "runner/travel/outward.h"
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
    if (!skill_status_is_failure(json_text(result, "status", "")))
        json_set_text(result, "status", "failed");
    json_set_text(result, "error", text);
    json_set_flag(result, "retryable", retryable);
    error_clear(why);
}

/* The commit is on the record before it is pushed, so a second attempt pushes the same one. */
static int push(const struct store *store, const struct phase *phase, struct record **record,
                struct delivery delivery, bool *held, struct error *err)
{
    auto_free char *trailer = identity_trailer(phase);
    auto_free char *message = format("%s\n\n%s%s%s", (*record)->title, trailer,
                                     phase->skill_version ? "\nSkep-Skill-Version: " : "",
                                     phase->skill_version ? phase->skill_version : "");
    delivery.message = message;
    auto_error struct error unread = {0};
    struct record *pushed = deliver(store, (*record)->task_id, &delivery, err);
    struct record *newer = pushed ? pushed : runs_find(store, (*record)->task_id, &unread);
    *held = delivery.held;
    if (newer) {
        record_free(record);
        *record = newer;
    }
    return pushed ? 0 : -1;
}

static void conclude(const struct store *store, const struct phase *phase, struct record **record,
                     cJSON *result)
{
    auto_error struct error why = {0};
    auto_strings struct strings accepted = {0};
    strings_add_all(&accepted, &phase->settings->accept);
    for (const char *const *flag = risk_flags_held; phase->allow_risk && *flag; flag++)
        strings_add(&accepted, *flag);
    struct delivery delivery = {TO_UPSTREAM, .actor = phase->actor, .decided_by = "phase",
                                .branch = phase->branch, .accept = accepted};
    const char *status = json_text(result, "status", NULL);
    bool held = false;
    if ((*record)->state != STATE_COMPLETED) {
        auto_record struct record *shown = outward_record(*record);
        error_set(&why, "%s", shown->summary);
        fail(result, reason_name((*record)->reason), phase_can_go_on(phase, *record), &why);
    } else if (!(*record)->pushes.count && skill_status_is_failure(status)) {
        /* The run may be one that an earlier skep judged. */
        error_set(&why, SKILL_FAILED_FORMAT, status);
        fail(result, reason_name(REASON_SKILL_FAILED), false, &why);
    } else if (phase_check_pin(store, phase, *record, &why) < 0) {
        fail(result, reason_name(REASON_PIN_UNAVAILABLE), false, &why);
    } else if (!(*record)->branch && delivery_check_risks(*record, &delivery, &why) < 0) {
        fail(result, reason_name(REASON_RISK_FLAGGED), false, &why);
    } else if ((*record)->tree && !(*record)->pushes.count &&
               push(store, phase, record, delivery, &held, &why) < 0) {
        bool committed = text_is((*record)->branch, phase->branch);
        fail(result, held ? reason_name(REASON_RISK_FLAGGED) : "push_failed",
             committed && !held && why.number != EEXIST, &why);
    } else if ((*record)->tree) {
        json_set_text(result, "sha", (*record)->approval->commit);
    }
}

static cJSON *read_validation(const struct record *agent_record, struct error *err)
{
    cJSON *validation = evidence_read_json(agent_record, PHASE_VALIDATION, err);
    /* Until the reply is on the record, a kill or a full disk may have left half of the file. */
    if (validation || phase_step(agent_record) == PHASE_REPLIED)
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

static cJSON *perform(struct retry *retry, const struct phase *phase,
                      const struct phase_identity *identity, struct telemetry *telemetry,
                      struct error *err)
{
    const struct store *store = retry->store;
    auto_record struct record *record = phase_work(retry, phase, identity, err);
    auto_record struct record *agent_record =
        record ? phase_agent_record(store, record, err) : NULL;
    auto_json cJSON *validation = agent_record ? read_validation(agent_record, err) : NULL;
    if (!validation)
        return NULL;
    cJSON *result = result_new(phase, validation, record->base);
    auto_error struct error why = {0};
    bool written =
        telemetry_write(telemetry, agent_record->evidence, validation, record, &why) == 0;
    /* Before the push: whoever finds the commit then finds the reply too. */
    if (written && record->tree)
        telemetry_share(telemetry);
    conclude(store, phase, &record, result);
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
                  const struct phase_identity *identity, const struct telemetry *telemetry,
                  cJSON **result, struct error *err)
{
    auto_free char *commit = NULL;
    auto_json cJSON *json = telemetry_recall(telemetry, TELEMETRY_RECORD);
    auto_record struct record *record = json ? record_import(json, err) : NULL;
    if (json && (!record || identity_check(identity, record, err) < 0))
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

/* `named` if the caller chose its id, and so may have used it elsewhere. */
static cJSON *finish_phase(const struct store *store, const struct phase *phase, bool named,
                           struct telemetry *telemetry, struct error *err)
{
    auto_retry struct retry retry = RETRY_NONE;
    cleanup(identity_free) struct phase_identity identity = {0};
    if (retry_open(&retry, store, phase->run_id, phase->progress, err) < 0)
        return NULL;
    /* While ours lay interrupted, another machine may have done it all. */
    bool open = phase_step(retry.last) == PHASE_NOT_STARTED || phase_can_go_on(phase, retry.last);
    cJSON *result = NULL;
    if (identity_make(&identity, store, phase, open, err) < 0 ||
        (retry.last && identity_check(&identity, retry.last, err) < 0) ||
        (named && open && recall(store, phase, &identity, telemetry, &result, err) < 0))
        return NULL;
    return result ? result : perform(&retry, phase, &identity, telemetry, err);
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
    return finish_phase(store, &phase, given->run_id, &telemetry, err);
}
