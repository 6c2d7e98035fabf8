/* skep.run */
#include "runner/order/order.h"
#include "runner/store/runs.h"
#include "runner/supervisor/request.h"
#include "runner/temporal/activities/activities.h"

static cJSON *run_once(const struct assignment *assignment, const cJSON *ticket, struct error *err)
{
    const struct activity *activity = assignment->activity;
    auto_close int lock =
        runs_lock_name(assignment->store, activity->name, assignment->progress, err);
    auto_json cJSON *last = NULL;
    if (lock < 0 || runs_reap(assignment->store, err) < 0 ||
        runs_named(assignment->store, activity->name, &last, err) < 0)
        return NULL;
    if (last && !record_was_interrupted(last))
        return take(last);
    cleanup(request_free) struct request request;
    order_request(ticket, &request);
    request.progress = assignment->progress;
    request.extension.name = activity->name;
    request.extension.renames = json_text(last, "task_id", NULL);
    /* An attempt that we know nothing of may have landed its own. */
    request.auto_approve &= activity->attempt == 1;
    return pipeline_run(assignment->store, &request, err);
}

cJSON *activity_run(const struct assignment *assignment, struct error *err)
{
    static const char *const copied[] = {"task_id",      "caste",    "state",      "reason",
                                         "summary",      "base",     "tree",       "changed_files",
                                         "verification", "reverify", "risk_flags", "denials",
                                         "pending",      "usage",    "branch"};
    const struct activity *activity = assignment->activity;
    auto_json cJSON *ticket =
        order_check(activity->input, &assignment->charter->ceiling, assignment->store, err);
    cJSON *stored = ticket ? deliver_recall(assignment) : NULL;
    auto_json cJSON *record = ticket && !stored ? run_once(assignment, ticket, err) : NULL;
    if (!record)
        return stored;
    auto_json cJSON *result = json_object();
    for (size_t i = 0; i < LENGTH(copied); i++)
        json_set(result, copied[i], json_copy(json_get(record, copied[i])));
    return deliver_outcome(assignment, activity->name, record, result, err);
}
