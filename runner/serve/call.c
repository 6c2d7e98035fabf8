#include "runner/serve/call.h"

#include <ctype.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/process.h"
#include "runner/serve/stream.h"

ssize_t call_read_stream(struct call *call, char *out, size_t room)
{
    auto_error struct error err = {0};
    const char *authorization = json_text(call->headers, "authorization", NULL);
    return caller_identify(call->server, authorization, &call->caller, &err) > 0
               ? stream_read(call->reply.stream, out, room)
               : -1;
}

bool call_child_has_ended(const struct call *call)
{
    siginfo_t ended = {0};
    return call->child &&
           (waitid(P_PID, (id_t)call->child, &ended, WEXITED | WNOHANG | WNOWAIT) < 0 ||
            ended.si_pid);
}

int call_reap_child(struct call *call)
{
    int status = process_wait(call->child);
    call->child = 0;
    call->server->decisions--;
    return status;
}

void call_free(struct call *call)
{
    /* The next command finishes or forgets a landing that was cut short. */
    if (call->child) {
        kill(call->child, SIGKILL);
        call_reap_child(call);
    }
    close_at(&call->output);
    json_free(&call->found);
    free_at(&call->searched_to);
    free_at(&call->id);
    free_at(&call->name);
    json_free(&call->query);
    json_free(&call->headers);
    buffer_free(&call->body);
    caller_free(&call->caller);
    record_free(&call->run);
    reply_clear(&call->reply);
}

int whole_number_read(const char *what, const char *text, int64_t least, int64_t most,
                      int64_t *value, struct error *err)
{
    if (!text)
        return 0;
    char *end;
    long long number = strtoll(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || number < least || number > most)
        return error_usage(err, "%s must be a whole number from %" PRId64 " to %" PRId64, what,
                           least, most);
    *value = number;
    return 0;
}

int call_number(const struct call *call, const char *key, int64_t least, int64_t most,
                int64_t *value, struct error *err)
{
    return whole_number_read(key, json_text(call->query, key, NULL), least, most, value, err);
}

cJSON *call_json(const struct call *call, struct error *err)
{
    if (!call->body.length)
        return json_object();
    auto_json cJSON *json = json_parse(call->body.data, call->body.length, JSON_EXACT, err);
    if (cJSON_IsObject(json))
        return take(json);
    if (json)
        error_set(err, "it is not an object");
    error_context(err, "the body must be a JSON object");
    err->usage = true;
    return NULL;
}

void reply_clear(struct reply *reply)
{
    strings_free(&reply->headers);
    stream_close(reply->stream);
    close_at(&reply->file);
    buffer_free(&reply->body);
    *reply = (struct reply){.file = -1};
}

void reply_header(struct reply *reply, const char *name, const char *value)
{
    strings_add(&reply->headers, name);
    strings_add(&reply->headers, value);
}

int reply_json(struct reply *reply, int status, const cJSON *json)
{
    reply->status = status;
    reply->type = "application/json";
    json_print(&reply->body, json, false);
    buffer_add_byte(&reply->body, '\n');
    return 0;
}

int reply_record(struct call *call, int status, const struct record *record)
{
    auto_json cJSON *shown = caller_export(&call->caller, record, AUDIENCE_API);
    return reply_json(&call->reply, status, shown);
}

void reply_error(struct reply *reply, const struct error *err)
{
    static const int statuses[] = {
        [REFUSAL_NONE] = 500, [REFUSAL_MALFORMED] = 400, [REFUSAL_FORBIDDEN] = 403};
    int status = reply->status ? reply->status : statuses[refusal_of(err)];
    if (status == 500)
        error_print(err);
    auto_json cJSON *json = json_object();
    json_set_text(json, "error", err->cause);
    json_set_text(json, "fix", err->fix);
    reply_json(reply, status, json);
}
