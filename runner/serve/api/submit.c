/* Putting runs in the queue. */
#include <inttypes.h>
#include <string.h>

#include "common/clock.h"
#include "common/id.h"
#include "runner/order/order.h"
#include "runner/serve/routes.h"
#include "runner/store/queue.h"
#include "runner/store/runs.h"
#include "runner/supervisor/run.h"

#define LONGEST_KEY 255

/* It has every member that a record has, so that whatever shows a run can show this one. */
static cJSON *queued_record(const struct store *store, const cJSON *source, const char *title)
{
    static const char *const copied[] = {"caste", "worker", "repo", "template"};
    static const char *const unknown[] = {"trace_id",       "subdirectory", "url",
                                          "repository",     "base",         "diff_base",
                                          "execution_mode", "provider",     "continues"};
    auto_free char *id = id_new();
    auto_free char *now = clock_text(clock_wall_ms());
    auto_free char *evidence = runs_evidence_path(store, id);
    cJSON *record = json_object();
    json_set_text(record, "task_id", id);
    json_set_text(record, "state", STATE_QUEUED_NAME);
    json_set_text(record, "summary", "");
    json_set_text(record, "title", title);
    for (size_t i = 0; i < LENGTH(copied); i++)
        json_set_text(record, copied[i], json_text(source, copied[i], NULL));
    json_set_text(record, "ref", json_text(source, "ref", "HEAD"));
    for (size_t i = 0; i < LENGTH(unknown); i++)
        json_set_text(record, unknown[i], NULL);
    json_set_text(record, "resume_of", json_text(source, "task_id", NULL));
    json_set_text(record, "evidence", evidence);
    json_set_text(record, "created", now);
    record_add_blanks(record);
    return record;
}

static int accepted(struct call *call, const cJSON *record)
{
    auto_free char *location = format("/api/runs/%s", json_text(record, "task_id", ""));
    reply_header(&call->reply, "Location", location);
    return reply_json(&call->reply, 202, record);
}

static int accepted_before(struct call *call, const char *id, struct error *err)
{
    auto_json cJSON *record = runs_find(&call->server->store, id, err);
    reply_header(&call->reply, "Idempotent-Replayed", "true");
    return record ? accepted(call, record) : -1;
}

static int check_room(struct call *call, struct error *err)
{
    const struct server *server = call->server;
    int64_t length = queue_length(&server->store, err);
    if (length < 0)
        return -1;
    if (!server->draining && length < server->settings->queue)
        return 0;
    reply_header(&call->reply, "Retry-After", "1");
    if (server->draining)
        return call_refuse(call, 503, err, "the server is stopping, and takes no more runs");
    call_refuse(call, 429, err, "the queue is full, with %" PRId64 " waiting", length);
    return error_fix(err, "try again later; the operator can raise --queue or --jobs");
}

/* The run is on disk before the client hears of it. `key` may be NULL. */
static int enqueue(struct call *call, const cJSON *record, const cJSON *body, const char *key,
                   const char *fingerprint, struct error *err)
{
    const struct store *store = &call->server->store;
    const char *id = json_text(record, "task_id", "");
    if (check_room(call, err) < 0)
        return -1;
    if (store_begin(store, err) < 0 || queue_add(store, record, body, err) < 0 ||
        (key && queue_note_key(store, key, fingerprint, id, err) < 0) ||
        store_commit(store, err) < 0) {
        store_roll_back(store);
        return -1;
    }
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

/* Gives 1 if the key is known, and the reply is made. */
static int replay(struct call *call, const char *key, const char *fingerprint, struct error *err)
{
    if (!*key || strlen(key) > LONGEST_KEY)
        return error_usage(err, "Idempotency-Key must have 1 to %d bytes", LONGEST_KEY);
    auto_json cJSON *earlier = NULL;
    int found = queue_find_key(&call->server->store, key, &earlier, err);
    if (found <= 0)
        return found;
    const char *id = json_text(earlier, "id", "");
    if (text_is(json_text(earlier, "fingerprint", NULL), fingerprint))
        return accepted_before(call, id, err) < 0 ? -1 : 1;
    call_refuse(call, 409, err, "that Idempotency-Key came with another request, for run %s", id);
    return error_fix(err, "use a new key for each new run");
}

int api_submit(struct call *call, struct error *err)
{
    const struct server *server = call->server;
    auto_json cJSON *order = call_json(call, err);
    if (!order)
        return -1;
    const char *key = json_text(call->headers, "idempotency-key", NULL);
    struct digest fingerprint = key ? fingerprint_of(order) : (struct digest){0};
    int replayed = key ? replay(call, key, fingerprint.hex, err) : 0;
    if (replayed != 0)
        return replayed < 0 ? -1 : 0;
    auto_json cJSON *ticket = order_check(order, &server->settings->ceiling, &server->store, err);
    if (!ticket)
        return -1;
    auto_free char *title = text_headline(json_text(ticket, "instructions", ""), TITLE_LENGTH);
    auto_json cJSON *record = queued_record(&server->store, ticket, title);
    auto_json cJSON *body = json_object();
    json_set(body, "order", take(order));
    return enqueue(call, record, body, key, fingerprint.hex, err);
}

int api_queue_resumption(struct call *call, const char *actor, struct error *err)
{
    const struct server *server = call->server;
    const cJSON *pending = call->run;
    if (record_state(pending) == STATE_SUPERSEDED)
        return accepted_before(call, json_text(pending, "superseded_by", ""), err);
    auto_json cJSON *earlier = NULL;
    int found =
        queue_find_resumption(&server->store, json_text(pending, "task_id", ""), &earlier, err);
    if (found != 0)
        return found < 0 ? -1 : accepted_before(call, json_text(earlier, "id", ""), err);
    auto_json cJSON *ticket = order_resume(pending, actor, &server->settings->ceiling,
                                           &server->settings->approvable, &server->store, err);
    if (!ticket)
        return -1;
    auto_json cJSON *record =
        queued_record(&server->store, pending, json_text(pending, "title", ""));
    return enqueue(call, record, ticket, NULL, NULL, err);
}
