/* Approving, denying and cancelling a run. */
#include <string.h>

#include "common/id.h"
#include "common/process.h"
#include "runner/order/order.h"
#include "runner/serve/routes.h"
#include "runner/store/queue.h"
#include "runner/store/runs.h"

#define LONGEST_ACTOR 100

const struct json_field approval_fields[] = {{.key = "actor", .optional = true},
                                             {.key = "tree", .optional = true},
                                             {"accept", JSON_STRING_LIST, .optional = true},
                                             {0}};
const struct json_field decision_fields[] = {
    {.key = "actor", .optional = true}, {.key = "tree", .optional = true}, {0}};
const struct json_field recheck_fields[] = {{.key = "tree", .optional = true}, {0}};

cJSON *api_read_decision(struct call *call, const struct json_field *fields, struct error *err)
{
    auto_json cJSON *body = call_json(call, err);
    if (!body || request_check(body, fields, 0, err) < 0)
        return NULL;
    /* Until it ends, the run could still change between these checks and the decision. */
    if (!state_is_final(call->run->state)) {
        call_refuse(call, 409, err, "run %s is still going", id_short(call->run->task_id));
        error_fix(err, "follow it: GET /api/runs/%s/events?follow=1", call->run->task_id);
        return NULL;
    }
    const char *tree = json_text(body, "tree", NULL);
    if (!tree || text_is(call->run->tree, tree))
        return take(body);
    call_refuse(call, 409, err, "that is not the tree of run %s", id_short(call->run->task_id));
    error_fix(err, "look at the run again, and send its whole tree id");
    return NULL;
}

/* Each kind has a prefix, so that none passes for another, or for a local user. The server's own
 * token proves no name. */
static char *read_actor(const struct call *call, const cJSON *body, struct error *err)
{
    if (!call->caller.owner)
        return format("token:%s", call->caller.token.name);
    auto_free char *name = text_trim(json_text(body, "actor", ""));
    if (strlen(name) <= LONGEST_ACTOR && !strpbrk(name, "\r\n"))
        return *name ? format("api:%s", name) : copy_text("api");
    error_usage(err, "actor must be one line of up to %d bytes", LONGEST_ACTOR);
    return NULL;
}

static bool can_accept(const struct record *run, const char *name)
{
    if (record_waits_to_resume(run) || run->state == STATE_SUPERSEDED)
        return false;
    return record_risk(run, name) || strings_has(&run->accepted, name) ||
           (run->approval && strings_has(&run->approval->accepted, name)) ||
           (text_is(name, TESTS_REWRITTEN) && record_waits_to_land(run));
}

/* The list is what the approver saw and agrees to. It never overrules a failure or a denial. */
static int read_accepted(struct call *call, const cJSON *body, struct strings *accept,
                         struct error *err)
{
    const char *id = id_short(call->run->task_id);
    json_strings(body, "accept", accept);
    strings_each (name, accept) {
        if (can_accept(call->run, name))
            continue;
        auto_free char *shown = text_headline(name, 60);
        if (text_is(name, TESTS_REWRITTEN) || text_among(name, risk_flag_names))
            return call_refuse(call, 409, err, "run %s has no %s to accept", id, shown);
        error_usage(err, "there is nothing called \"%s\" to accept", shown);
        return error_fix(err, "accept takes " TESTS_REWRITTEN ", and the run's risk_flags");
    }
    /* The owner's plain approval means what `skep review --approve` does. */
    bool plain = call->caller.owner && !json_get(body, "accept");
    if (plain || !record_waits_to_land(call->run) || strings_has(accept, TESTS_REWRITTEN))
        return 0;
    call_refuse(call, 409, err, "run %s passes only with the tests that it rewrote", id);
    return error_fix(err, "read those; to land it all the same, add " TESTS_REWRITTEN " to accept");
}

static int start_decision(struct call *call, enum verdict verdict, const char *actor,
                          const struct strings *accept, struct error *err)
{
    if ((call->output = memory_file(NULL, 0)) < 0)
        return error_errno(err, "cannot prepare to decide on a run");
    pid_t child =
        order_start_decision(call->run->task_id, verdict, actor, accept, call->output, err);
    if (child < 0)
        return -1;
    call->child = child;
    call->server->decisions++;
    return CALL_AGAIN;
}

/* A child decides, since a landing takes as long as its change is large. */
static int await_decision(struct call *call, struct error *err)
{
    if (!call_child_has_ended(call))
        return CALL_AGAIN;
    auto_record struct record *record = order_outcome(call->output, call_reap_child(call), err);
    if (record)
        return reply_record(call, 200, record);
    /* The run or its repository is in no state for it, unless a system call failed. */
    call->reply.status = err->number ? 500 : 409;
    return -1;
}

int api_approve(struct call *call, struct error *err)
{
    if (call->child)
        return await_decision(call, err);
    auto_json cJSON *body = api_read_decision(call, approval_fields, err);
    auto_free char *actor = body ? read_actor(call, body, err) : NULL;
    auto_strings struct strings accept = {0};
    if (!actor || read_accepted(call, body, &accept, err) < 0)
        return -1;
    return record_waits_to_resume(call->run) || call->run->state == STATE_SUPERSEDED
               ? api_queue_resumption(call, actor, err)
               : start_decision(call, VERDICT_APPROVED, actor, &accept, err);
}

int api_deny(struct call *call, struct error *err)
{
    if (call->child)
        return await_decision(call, err);
    auto_json cJSON *body = api_read_decision(call, decision_fields, err);
    auto_free char *actor = body ? read_actor(call, body, err) : NULL;
    return actor ? start_decision(call, VERDICT_DENIED, actor, &(struct strings){0}, err) : -1;
}

int api_cancel(struct call *call, struct error *err)
{
    const struct store *store = &call->server->store;
    const char *id = call->run->task_id;
    auto_json cJSON *body = call_json(call, err);
    if (!body || request_check(body, (const struct json_field[]){{0}}, 0, err) < 0)
        return -1;
    if (state_is_final(call->run->state))
        return reply_record(call, 200, call->run);
    if (jobs_cancel(call->server, id))
        return reply_record(call, 202, call->run);
    auto_record struct record *record =
        queue_withdraw(store, id, err) < 0 ? NULL : runs_find(store, id, err);
    if (!record)
        return -1;
    if (record->state == STATE_QUEUED)
        return call_refuse(call, 409, err, "another process is just starting this run; try again");
    runs_request_cancel(store, id);
    return reply_record(call, state_is_final(record->state) ? 200 : 202, record);
}
