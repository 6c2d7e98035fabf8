/* What a job made: its events, logs and artifacts. None of it may render in a browser. */
#include "runner/supervisor/stage/evidence.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "common/path.h"
#include "runner/record/export.h"
#include "runner/serve/routes.h"
#include "runner/serve/stream.h"
#include "runner/store/runs.h"
#include "runner/store/task.h"
#include "runner/travel/outward.h"

#define MOST_STREAMS 64
#define LONGEST_PAGE 1000
#define PAGE_BYTES MIB
#define LONGEST_FILE_NAME 100

static bool is_withheld(const struct call *call, const char *name)
{
    return !caller_sees_whole(&call->caller, call->run) && outward_withholds(call->run, name);
}

/* With no events, a stream still tells of the run's state. */
static struct stream *open_events(const struct call *call, int64_t after)
{
    return stream_open(call->server, call->run,
                       is_withheld(call, EVIDENCE_EVENTS) ? INT64_MAX : after);
}

static int follow_events(struct call *call, int64_t after, struct error *err)
{
    if (whole_number_read("Last-Event-ID", json_text(call->headers, "last-event-id", NULL), 0,
                          INT32_MAX, &after, err) < 0)
        return -1;
    /* Streams never time out, so they must not take every connection. */
    if (call->server->streams >= MOST_STREAMS) {
        reply_header(&call->reply, "Retry-After", "1");
        return call_refuse(call, 429, err, "%d event streams are open already", MOST_STREAMS);
    }
    call->reply.status = 200;
    call->reply.type = "text/event-stream";
    call->reply.stream = open_events(call, after);
    reply_header(&call->reply, "X-Accel-Buffering", "no");
    return 0;
}

int api_events(struct call *call, struct error *err)
{
    int64_t after = 0, limit = LONGEST_PAGE;
    int64_t follow = strstr(json_text(call->headers, "accept", ""), "text/event-stream") != NULL;
    if (call_number(call, "after", 0, INT32_MAX, &after, err) < 0 ||
        call_number(call, "limit", 1, LONGEST_PAGE, &limit, err) < 0 ||
        call_number(call, "follow", 0, 1, &follow, err) < 0)
        return -1;
    if (follow)
        return follow_events(call, after, err);
    struct stream *stream = open_events(call, after);
    auto_json cJSON *page = json_object();
    cJSON *events = json_set(page, "events", json_list());
    json_set_text(page, "next", NULL);
    size_t bytes = 0;
    for (cJSON *event; (event = stream_next(stream));) {
        if (limit-- == 0 || bytes > PAGE_BYTES) {
            json_set_integer(page, "next", after);
            json_free(&event);
            break;
        }
        auto_free char *packed = json_pack(json_append(events, event));
        bytes += strlen(packed);
        after = json_integer(event, "position", 0);
    }
    stream_close(stream);
    return reply_json(&call->reply, 200, page);
}

static void offer_as(struct reply *reply, const char *name)
{
    auto_free char *plain = copy_span(name, strnlen(name, LONGEST_FILE_NAME));
    for (char *at = plain; *at; at++)
        *at = isalnum((unsigned char)*at) || (at > plain && strchr(".-", *at)) ? *at : '_';
    auto_free char *disposition = format("attachment; filename=\"%s\"", plain);
    reply_header(reply, "Content-Disposition", disposition);
}

int api_send_file(struct call *call, const char *path, const char *type, struct error *err)
{
    struct reply *reply = &call->reply;
    const char *name = path_within(path, call->run->evidence);
    if (name && is_withheld(call, name)) {
        error_forbidden(err, "this run had held-out tests, which %s could show", path_name(path));
        return error_fix(err, "ask someone whose token may approve it");
    }
    auto_close int fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fd < 0 && errno == ENOENT)
        return call_refuse(call, 404, err, "this run has no %s", path_name(path));
    if (fd < 0 || fstat(fd, &status) < 0)
        return error_errno(err, "cannot read %s", path);
    offer_as(reply, path_name(path));
    reply->status = 200;
    reply->type = type;
    reply->file = take_fd(&fd);
    reply->length = status.st_size;
    return 0;
}

int api_list_artifacts(struct call *call, struct error *err)
{
    (void)err;
    auto_export struct exported shown = record_export(call->run, AUDIENCE_API);
    auto_json cJSON *json = json_object();
    json_set(json, "artifacts", json_copy(json_get(shown.json, "artifacts")));
    return reply_json(&call->reply, 200, json);
}

int api_artifact(struct call *call, struct error *err)
{
    /* A name that is not UTF-8 does not survive JSON, so the hash serves too. */
    const struct artifact *found = record_artifact(call->run, call->name);
    array_each (artifact, &call->run->artifacts) {
        if (text_is(artifact->sha256, call->name))
            found = artifact;
    }
    if (found)
        return api_send_file(call, found->path, "application/octet-stream", err);
    return call_refuse(call, 404, err, "this run has no artifact with that name or hash");
}

int api_task(struct call *call, struct error *err)
{
    auto_free char *text = task_read(&call->caller.store, call->run->task_id);
    if (!text)
        return call_refuse(call, 404, err, "only the title of this run's task is known");
    auto_json cJSON *json = json_object();
    json_set_text(json, "instructions", text);
    return reply_json(&call->reply, 200, json);
}

/* In the order of their stages. */
static const struct {
    const char *name, *file;
} logs[] = {
    {"bump", EVIDENCE_BUMP},
    {"lock", EVIDENCE_LOCK},
    {"setup", EVIDENCE_SETUP},
    {"output", EVIDENCE_OUTPUT},
    {"setup-patch", EVIDENCE_PATCH_SETUP},
    {"verify", EVIDENCE_VERIFY},
    {"old-tests", "checks/old-tests/" EVIDENCE_VERIFY},
};

int api_list_logs(struct call *call, struct error *err)
{
    (void)err;
    auto_json cJSON *json = json_object();
    cJSON *list = json_set(json, "logs", json_list());
    for (size_t i = 0; i < LENGTH(logs); i++) {
        auto_free char *path = path_join(call->run->evidence, logs[i].file);
        struct stat status;
        if (lstat(path, &status) < 0 || is_withheld(call, logs[i].file))
            continue;
        cJSON *entry = json_append(list, json_object());
        json_set_text(entry, "name", logs[i].name);
        json_set_integer(entry, "size", status.st_size);
    }
    return reply_json(&call->reply, 200, json);
}

/* Narrows a whole file to what follows `from`, and that to its last `tail` bytes. */
static void narrow(struct reply *reply, int64_t from, int64_t tail)
{
    int64_t size = reply->length, rest = from < size ? size - from : 0;
    auto_free char *end = format("%" PRId64, size);
    reply_header(reply, "Log-Size", end);
    reply->length = rest < tail ? rest : tail;
    reply->offset = size - reply->length;
}

int api_log(struct call *call, struct error *err)
{
    int64_t from = 0, tail = INT64_MAX;
    if (call_number(call, "from", 0, INT64_MAX, &from, err) < 0 ||
        call_number(call, "tail", 1, INT64_MAX, &tail, err) < 0)
        return -1;
    for (size_t i = 0; i < LENGTH(logs); i++) {
        if (!text_is(call->name, logs[i].name))
            continue;
        auto_free char *path = path_join(call->run->evidence, logs[i].file);
        if (api_send_file(call, path, PLAIN_TYPE, err) < 0)
            return -1;
        narrow(&call->reply, from, tail);
        return 0;
    }
    call_refuse(call, 404, err, "there is no such log");
    return error_fix(err, "name output, verify, old-tests, setup, setup-patch, bump or lock");
}
