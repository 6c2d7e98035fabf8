/* Going on from a run whose worker had finished. An approval was for the set-up of one tree, and a
 * recheck is of one change, so no worker gets the chance to alter either. */
#include "common/id.h"
#include "policy/risk.h"
#include "runner/record/outcome.h"
#include "runner/record/shapes.h"
#include "runner/store/runs.h"
#include "runner/supervisor/steps/artifacts.h"
#include "runner/supervisor/steps/change.h"
#include "runner/supervisor/steps/merge.h"
#include "runner/supervisor/steps/worker.h"

static void adopt_account(struct record *record, const struct record *earlier,
                          const struct held_setup *held)
{
    record->verification.outcome = earlier->verification.outcome;
    replace_text(&record->verification.details, copy_text(earlier->verification.details));
    /* A denial can become a question for a grant, which no other machine may ask. */
    if (earlier->imported)
        return;
    array_each (connection, &earlier->connections)
        shape_copy(&connection_shape, connection, array_add(&record->connections));
    array_each (denial, held ? &held->denials : &earlier->denials)
        shape_copy(&denial_shape, denial, array_add(&record->denials));
}

/* Whether looking at the change again would raise it again. A worker's flags have no paths, and
 * a policy may be known only by having been named. */
static bool follows_from_change(const struct flagged_risk *risk)
{
    for (const struct risk_kind *kind = risk_kinds; kind->name; kind++) {
        if (text_is(kind->name, risk->flag))
            return risk->count && !text_is(risk->flag, "claim_mismatch") &&
                   !text_is(risk->flag, RISK_POLICY_FILE);
    }
    return false;
}

/* The secret behind a leak, for one, may no longer be in our environment. */
static void adopt_risks(struct record *record, const struct record *earlier)
{
    array_each (risk, &earlier->risks) {
        if (follows_from_change(risk))
            continue;
        if (!record_risk(record, risk->flag))
            shape_copy(&risk_shape, risk, array_add(&record->risks));
        strings_each (path, &risk->paths)
            record_add_risk(record, risk->flag, path, risk->meaning);
    }
}

/* Whether what failed, if anything, was a check of the change and not the work on it. */
static bool work_was_finished(const struct record *earlier)
{
    enum outcome claim = earlier->verification.outcome;
    switch (earlier->reason) {
    case REASON_WORKER_REPORTED:
        return claim == OUTCOME_FAILED || claim == OUTCOME_UNAVAILABLE;
    case REASON_NETWORK_DENIED:
    case REASON_APPROVAL_NEEDED:
    case REASON_APPROVAL_DENIED:
    case REASON_CANCELLED:
    case REASON_SANDBOX_FAILED:
    case REASON_SUPERVISOR_ERROR:
    case REASON_INSPECTOR_FAILED:
        return claim != OUTCOME_NOT_ATTEMPTED || earlier->reverify.commands.count ||
               (earlier->pending && earlier->pending->setup);
    case REASON_WORKER_ASKED:
    case REASON_LIMIT_EXCEEDED:
    case REASON_PROVIDER_BUDGET:
    case REASON_INVALID_EVENTS:
    case REASON_INVALID_RESULT:
    case REASON_INVALID_ARTIFACT:
    case REASON_INVALID_REPLY:
    case REASON_GIT_REPLACED:
    case REASON_SKILL_FAILED:
    case REASON_TELEMETRY_CHANGED:
    case REASON_UNFINISHED_CHANGE:
        return false;
    default:
        return earlier->state == STATE_COMPLETED || earlier->state == STATE_FAILED ||
               earlier->state == STATE_PENDING_APPROVAL;
    }
}

/* Passing a pin must not turn half of a task into a run that completed. The summary of one that did
 * may be the subject of its commit. */
static void find_as_before(struct record *record, const struct record *earlier,
                           const struct held_setup *held)
{
    const char *id = id_short(earlier->task_id);
    if (!work_was_finished(earlier))
        outcome_find(record, REASON_UNFINISHED_CHANGE, "run %s did not finish its change: %s", id,
                     earlier->summary);
    else if (held || earlier->state == STATE_COMPLETED)
        outcome_find(record, REASON_NONE, "%s", held ? held->summary : earlier->summary);
    else
        outcome_find(record, REASON_NONE, "Apply the change of run %s", id);
    if (record_verdict(earlier) == VERDICT_APPROVED)
        record_note(record, "run %s has already landed, on the branch %s", id, earlier->branch);
    else if (record_verdict(earlier) == VERDICT_DENIED)
        record_note(record, "run %s was denied by %s", id, earlier->approval->actor);
}

/* Gives 0 if a finding says why the change cannot be had. */
static int take_change(struct site *site, const struct source *source, struct error *err)
{
    if (source->kind != SOURCE_RECHECKED)
        return source->earlier->tree && change_adopt(site, err) < 0 ? -1 : 1;
    int merged = merge_earlier_change(site, source->earlier, err);
    return merged > 0 && change_record(site, err) < 0 ? -1 : merged;
}

void work_adopt(struct site *site, const struct store *store, struct work *work)
{
    struct record *record = site->record;
    const struct source *source = &site->plan->request->source;
    const struct record *earlier = source->earlier;
    const struct held_setup *held = earlier->pending ? earlier->pending->setup : NULL;
    const bool rechecks = source->kind == SOURCE_RECHECKED;
    auto_error struct error err = {0};
    record->state = STATE_RUNNING;
    runs_save_progress(store, record);
    int taken = take_change(site, source, &err);
    if (taken < 0)
        site_fail(site, rechecks ? REASON_DIFF_FAILED : REASON_SUPERVISOR_ERROR, &err);
    if (taken <= 0)
        return;
    adopt_account(record, earlier, held);
    adopt_risks(record, earlier);
    if (artifacts_adopt(record, &site->evidence, earlier, &err) < 0) {
        site_fail(site, REASON_SUPERVISOR_ERROR, &err);
        return;
    }
    if (held)
        strings_add_all(&work->replay, &held->replay);
    else if (rechecks && !earlier->reverify.pinned && !earlier->imported)
        strings_add_all(&work->replay, &earlier->reverify.commands);
    work->adopted = true;
    record_note(record, "the worker did not run again: its change and its logs are those of run %s",
                id_short(earlier->task_id));
    if (rechecks)
        find_as_before(record, earlier, held);
    else
        outcome_find(record, REASON_NONE, "%s", held ? held->summary : earlier->phase->summary);
}
