/* Putting runs in the queue. */
#include <inttypes.h>
#include <string.h>

#include "common/id.h"
#include "policy/typed_secrets.h"
#include "runner/order/order.h"
#include "runner/serve/routes.h"
#include "runner/store/queue.h"
#include "runner/store/runs.h"
#include "runner/store/task.h"
#include "runner/supervisor/plan/plan.h"
#include "runner/workspace/repository/url.h"

#define LONGEST_KEY 255

/* It has every member that a record has, so that whatever shows a run can show this one. */
static struct record *queued_record(const struct store *store, const char *repo,
                                    const struct settings *settings)
{
    auto_free char *id = id_new();
    auto_free char *evidence = runs_evidence_path(store, id);
    struct record *record = record_new(id, evidence);
    record->state = STATE_QUEUED;
    record->repo = copy_text(repo);
    record->caste = copy_text(settings->caste);
    record->worker = copy_or_null(settings->worker);
    record->template = copy_or_null(settings->template);
    record->ref = copy_text(settings->ref ? settings->ref : "HEAD");
    return record;
}

static int accepted(struct call *call, const struct record *record)
{
    auto_free char *location = format("/api/runs/%s", record->task_id);
    reply_header(&call->reply, "Location", location);
    return reply_record(call, 202, record);
}

static int accepted_before(struct call *call, const char *id, struct error *err)
{
    auto_record struct record *record = runs_find(&call->caller.store, id, err);
    reply_header(&call->reply, "Idempotent-Replayed", "true");
    return record ? accepted(call, record) : -1;
}

static int check_room(struct call *call, struct error *err)
{
    const struct server *server = call->server;
    int64_t length = queue_length(&server->store, err);
    if (length < 0)
        return -1;
    if (!server->draining && length < server->options->queue)
        return 0;
    reply_header(&call->reply, "Retry-After", "1");
    if (server->draining)
        return call_refuse(call, 503, err, "the server is stopping, and takes no more runs");
    call_refuse(call, 429, err, "the queue is full, with %" PRId64 " waiting", length);
    return error_fix(err, "try again later; the operator can raise --queue or --jobs");
}

/* What lets a repeated request find its run. It owns its key, which is NULL if there is none. */
struct repeat {
    char *key;
    struct digest fingerprint;
};

static void repeat_free(struct repeat *repeat)
{
    free_at(&repeat->key);
}

struct submission {
    const struct record *record;
    const char *task; /* masked; may be NULL */
    const cJSON *body;
    const struct repeat *repeat;
};

static int add_submission(const struct store *store, void *context, struct error *err)
{
    const struct submission *it = context;
    const struct repeat *repeat = it->repeat;
    if (queue_add(store, it->record, it->body, err) < 0 ||
        (it->task && task_keep(store, it->record->task_id, it->task, err) < 0))
        return -1;
    return repeat->key ? queue_note_key(store, repeat->key, repeat->fingerprint.hex,
                                        it->record->task_id, err)
                       : 0;
}

/* The run is on disk before the client hears of it. */
static int enqueue(struct call *call, const struct record *record, const char *task,
                   const cJSON *body, const struct repeat *repeat, struct error *err)
{
    struct submission submission = {record, task, body, repeat};
    if (check_room(call, err) < 0 ||
        store_transact(&call->server->store, add_submission, &submission, err) < 0)
        return -1;
    call->server->queue_stirred = true;
    call->server->metrics.accepted++;
    return accepted(call, record);
}

/* One text for a value, in whatever order a client's library wrote its members. */
static void spell(const cJSON *value, struct buffer *out)
{
    if (!cJSON_IsObject(value)) {
        json_print(out, value, false);
        return;
    }
    auto_strings struct strings members = {0};
    json_each (member, value) {
        struct buffer text = {0};
        buffer_format(&text, "%zu:%s", strlen(member->string), member->string);
        spell(member, &text);
        strings_adopt(&members, buffer_take(&text));
    }
    strings_sort(&members);
    auto_free char *joined = strings_join(&members, ",");
    buffer_format(out, "{%s}", joined);
}

static struct digest fingerprint_of(const cJSON *order)
{
    auto_buffer struct buffer text = {0};
    spell(order, &text);
    return digest_bytes(text.data, text.length);
}

/* Fills a zeroed `repeat`. Gives 1 if the key is known, and the reply is made. */
static int replay(struct call *call, const cJSON *request, struct repeat *repeat, struct error *err)
{
    const struct caller *caller = &call->caller;
    const char *key = json_text(call->headers, "idempotency-key", NULL);
    if (!key)
        return 0;
    if (!*key || strlen(key) > LONGEST_KEY || strchr(key, '\n'))
        return error_usage(err, "Idempotency-Key must have 1 to %d bytes", LONGEST_KEY);
    /* Each token has keys of its own. */
    repeat->key = caller->owner ? copy_text(key) : format("%s\n%s", caller->token.name, key);
    repeat->fingerprint = fingerprint_of(request);
    auto_json cJSON *earlier = NULL;
    int found = queue_find_key(&caller->store, repeat->key, &earlier, err);
    if (found <= 0)
        return found;
    const char *id = json_text(earlier, "id", "");
    if (text_is(json_text(earlier, "fingerprint", NULL), repeat->fingerprint.hex))
        return accepted_before(call, id, err) < 0 ? -1 : 1;
    call_refuse(call, 409, err, "that Idempotency-Key came with another request, for run %s", id);
    return error_fix(err, "use a new key for each new run");
}

/* A queued run has no plan yet, but is listed at once. This sets its title, and gives its masked
 * task for the caller to free; or NULL if it has files whose secrets only its plan will know. */
static char *describe_task(const struct store *store, const struct ticket *ticket,
                           struct record *record)
{
    auto_strings struct strings secrets = {0};
    auto_error struct error gone = {0};
    cleanup(project_free) struct project project = {0};
    ceiling_find_project(store, ticket->repo, &project, &gone);
    policy_overlay_recalled(&ticket->settings, &project.settings, &gone);
    plan_recall_secrets(store, &ticket->settings, &project, &secrets);
    typed_secrets_add(&secrets, ticket->instructions, false);
    record->live.secrets = &secrets;
    record_set_title(record, ticket->instructions);
    record->live.secrets = NULL;
    bool carries = ticket->settings.grants.carry.count || project.settings.grants.carry.count;
    return carries ? NULL : typed_secrets_mask(&secrets, ticket->instructions);
}

/* A path must be spelt as it is registered. To follow a link or ".." would tell what else is on
 * this machine, and a job can change a link once it has been checked. */
static int check_repo(const struct caller *caller, const char *repo, struct error *err)
{
    cleanup(project_free) struct project project = {0};
    if (url_recognise(repo) || strings_has(&caller->token.repos, repo)) {
        if (ceiling_find_project(&caller->store, repo, &project, err) == 0)
            return 0;
        if (refusal_of(err) != REFUSAL_FORBIDDEN)
            return -1;
    }
    error_forbidden(err, "that is not a repository of the token %s", caller->token.name);
    return error_fix(err, "name one exactly as GET /api/status lists it under projects");
}

/* All that an order names must be in sight of its token. What is not is refused as if it did not
 * exist. */
static int check_reach(const struct caller *caller, cJSON *order, struct error *err)
{
    cleanup(template_free) struct template template = {0};
    if (request_check(order, order_fields, IN_RUN_REQUEST, err) < 0 ||
        check_repo(caller, json_text(order, "repo", ""), err) < 0)
        return -1;
    const char *name = json_text(order, "template", NULL),
               *id = json_text(order, "review_of", NULL);
    if (name && templates_find(&caller->store, name, &template, err) < 0)
        return -1;
    if (!id)
        return 0;
    auto_record struct record *reviewed = runs_find(&caller->store, id, err);
    /* The job looks among all runs, where a part of an id could mean another. */
    if (reviewed)
        json_set_text(order, "review_of", reviewed->task_id);
    return reviewed ? 0 : -1;
}

static int check_order(const struct call *call, cJSON *order, struct ticket *ticket,
                       struct error *err)
{
    const struct caller *caller = &call->caller;
    const struct server *server = call->server;
    if (!caller->owner && json_flag(order, "auto_approve")) {
        error_forbidden(err, "with auto_approve, the token %s would approve its own run",
                        caller->token.name);
        return error_fix(err, "leave it out; only the server's own token may set it");
    }
    if (caller_is_limited(caller) && check_reach(caller, order, err) < 0)
        return -1;
    return order_check(order, &server->options->ceiling, &server->store, ticket, err);
}

int api_submit(struct call *call, struct error *err)
{
    const struct store *store = &call->server->store;
    auto_json cJSON *order = call_json(call, err);
    cleanup(repeat_free) struct repeat repeat = {0};
    int replayed = order ? replay(call, order, &repeat, err) : -1;
    if (replayed != 0)
        return replayed < 0 ? -1 : 0;
    auto_ticket struct ticket ticket = {0};
    if (check_order(call, order, &ticket, err) < 0)
        return -1;
    auto_record struct record *record = queued_record(store, ticket.repo, &ticket.settings);
    record->submitter = call->caller.owner ? NULL : copy_text(call->caller.token.name);
    auto_free char *task = describe_task(store, &ticket, record);
    auto_json cJSON *body = json_object();
    /* The order is read again when its turn comes, and by then a link may lead elsewhere. */
    json_set_text(order, "repo", ticket.repo);
    json_set(body, "order", take(order));
    json_set_text(body, "submitter", record->submitter);
    return enqueue(call, record, task, body, &repeat, err);
}

/* It has the earlier run's work, and so keeps that run's submitter, whoever asks for it. */
static struct record *queued_sequel(const struct store *store, const struct record *earlier)
{
    const struct settings same = {.caste = earlier->caste,
                                  .worker = earlier->worker,
                                  .ref = earlier->ref,
                                  .template = earlier->template};
    struct record *record = queued_record(store, earlier->repo, &same);
    replace_text(&record->title, copy_text(earlier->title));
    record->submitter = copy_or_null(earlier->submitter);
    return record;
}

int api_recheck(struct call *call, struct error *err)
{
    const struct server *server = call->server;
    auto_json cJSON *given = api_read_decision(call, recheck_fields, err);
    auto_json cJSON *body = json_object();
    json_set_text(body, "recheck", call->run->task_id);
    cleanup(repeat_free) struct repeat repeat = {0};
    int replayed = given ? replay(call, body, &repeat, err) : -1;
    if (replayed != 0)
        return replayed < 0 ? -1 : 0;
    auto_ticket struct ticket ticket = {0};
    if (order_check_recheck(call->run, &server->options->ceiling, &server->store, &ticket, err) <
        0) {
        /* The request is well formed: it is the run that is in no state for it. */
        if (refusal_of(err) == REFUSAL_MALFORMED)
            call->reply.status = 409;
        return -1;
    }
    auto_record struct record *record = queued_sequel(&server->store, call->run);
    record->recheck_of = copy_text(call->run->task_id);
    auto_free char *task = task_read(&server->store, call->run->task_id);
    return enqueue(call, record, task, body, &repeat, err);
}

int api_queue_resumption(struct call *call, const char *actor, struct error *err)
{
    const struct server *server = call->server;
    const struct record *pending = call->run;
    if (pending->state == STATE_SUPERSEDED)
        return accepted_before(call, pending->superseded_by, err);
    auto_json cJSON *earlier = NULL;
    int found = queue_find_resumption(&server->store, pending->task_id, &earlier, err);
    if (found != 0)
        return found < 0 ? -1 : accepted_before(call, json_text(earlier, "id", ""), err);
    auto_settings struct settings bounded = settings_new();
    if (order_check_resumption(pending, &server->options->ceiling, &server->options->approvable,
                               &server->store, &bounded, err) < 0)
        return -1;
    auto_record struct record *record = queued_sequel(&server->store, pending);
    record->resume_of = copy_text(pending->task_id);
    auto_json cJSON *body = json_object();
    json_set_text(body, "resume", pending->task_id);
    json_set_text(body, "actor", actor);
    auto_free char *task = task_read(&server->store, pending->task_id);
    return enqueue(call, record, task, body, &(struct repeat){0}, err);
}
