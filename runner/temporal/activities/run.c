/* skep.run */
#include "runner/order/order.h"
#include "runner/supervisor/retry.h"
#include "runner/temporal/activities/activities.h"
#include "runner/travel/outward.h"

static struct record *run_once(const struct assignment *assignment, const struct ticket *ticket,
                               struct error *err)
{
    const struct activity *activity = assignment->activity;
    auto_retry struct retry retry = RETRY_NONE;
    if (retry_open(&retry, assignment->store, activity->name, assignment->progress, err) < 0)
        return NULL;
    if (!retry_is_due(&retry))
        return take(retry.last);
    auto_request struct request request = ticket_request(ticket);
    request.progress = assignment->progress;
    request.progress_leaves = true;
    /* An attempt that we know nothing of may have landed its own. */
    request.settings.auto_approve &= activity->attempt == 1;
    return retry_run(&retry, &request, err);
}

cJSON *activity_run(const struct assignment *assignment, struct error *err)
{
    const struct activity *activity = assignment->activity;
    auto_ticket struct ticket ticket = {0};
    if (order_check(activity->input, &assignment->allowed->ceiling, assignment->store, &ticket,
                    err) < 0)
        return NULL;
    cJSON *stored = deliver_recall(assignment);
    auto_record struct record *record = stored ? NULL : run_once(assignment, &ticket, err);
    if (!record)
        return stored;
    auto_record struct record *shown = outward_record(record);
    auto_export struct exported result = record_export(shown, deliver_audience(assignment));
    return deliver_outcome(assignment, activity->name, record, result.json, err);
}
