/* Approving, denying and cancelling a run. */
#include <string.h>

#include "runner/order/order.h"
#include "runner/serve/routes.h"
#include "runner/store/queue.h"
#include "runner/store/runs.h"
#include "runner/supervisor/delivery/delivery.h"

#define LONGEST_ACTOR 100

const struct json_field decision_fields[] = {{.key = "actor", .optional = true}, {0}};

/* The token proves no name, so the ledger must not take this one for a local user's. */
static char *read_actor(const struct call *call, struct error *err)
{
    auto_json cJSON *body = call_json(call, err);
    if (!body || request_check(body, decision_fields, 0, err) < 0)
        return NULL;
    auto_free char *name = text_trim(json_text(body, "actor", ""));
    if (strlen(name) <= LONGEST_ACTOR && !strpbrk(name, "\r\n"))
        return *name ? format("api:%s", name) : copy_text("api");
    error_usage(err, "actor must be one line of up to %d bytes", LONGEST_ACTOR);
    return NULL;
}

static int decide(struct call *call, const char *actor, typeof(deliver) *apply, struct error *err)
{
    auto_record struct record *record =
        apply(&call->server->store, call->run->task_id, &(struct delivery){.actor = actor}, err);
    if (record)
        return reply_record(&call->reply, 200, record);
    /* The run or its repository is in no state for it, unless a system call failed. */
    call->reply.status = err->number ? 500 : 409;
    return -1;
}

int api_approve(struct call *call, struct error *err)
{
    auto_free char *actor = read_actor(call, err);
    if (!actor)
        return -1;
    return record_waits_to_resume(call->run) || call->run->state == STATE_SUPERSEDED
               ? api_queue_resumption(call, actor, err)
               : decide(call, actor, deliver, err);
}

int api_deny(struct call *call, struct error *err)
{
    auto_free char *actor = read_actor(call, err);
    return actor ? decide(call, actor, delivery_deny, err) : -1;
}

int api_cancel(struct call *call, struct error *err)
{
    const struct store *store = &call->server->store;
    const char *id = call->run->task_id;
    auto_json cJSON *body = call_json(call, err);
    if (!body || request_check(body, (const struct json_field[]){{0}}, 0, err) < 0)
        return -1;
    if (state_is_final(call->run->state))
        return reply_record(&call->reply, 200, call->run);
    if (jobs_cancel(call->server, id))
        return reply_record(&call->reply, 202, call->run);
    auto_record struct record *record =
        queue_withdraw(store, id, err) < 0 ? NULL : runs_find(store, id, err);
    if (!record)
        return -1;
    if (record->state == STATE_QUEUED)
        return call_refuse(call, 409, err, "another process is just starting this run; try again");
    runs_request_cancel(store, id);
    return reply_record(&call->reply, state_is_final(record->state) ? 200 : 202, record);
}
