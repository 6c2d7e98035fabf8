/* Parsing and checking a worker's events and its result. */
#include "runner/readers/worker.h"

#include <string.h>
#include <strings.h>

#include "common/beneath.h"
#include "common/contract/message.h"
#include "common/contract/reply.h"
#include "policy/commands.h"
#include "runner/readers/inspected/operations.h"
#include "runner/readers/values.h"

/* Before an approval's payload listed its commands, the contract had them in its reason. */
#define OLDER_WORKERS_SAY "shell.run requires approval for command: "

struct log {
    struct buffer pending; /* the start of a line */
    size_t lines;
};

static void put_list(struct message *answer, const cJSON *object, const char *key)
{
    auto_strings struct strings list = {0};
    json_strings(object, key, &list);
    message_put_strings(answer, &list);
}

static void put_heartbeat(struct message *answer, const cJSON *payload)
{
    int64_t percent = json_integer(payload, "percent", -1);
    message_put_text(answer, json_text(payload, "step", ""));
    message_put_number(answer, percent >= 0 && percent <= 100 ? percent : -1);
}

static void put_verified(struct message *answer, const cJSON *payload)
{
    put_list(answer, payload, "commands");
}

static void put_command(struct message *answer, const struct strings *words)
{
    message_put_flag(answer, true);
    message_put_strings(answer, words);
}

static bool is_argv(const cJSON *list)
{
    json_each (word, list) {
        if (!cJSON_IsString(word))
            return false;
    }
    return json_first(list);
}

static void put_question(struct message *answer, const cJSON *payload)
{
    const cJSON *commands = json_get(payload, "commands");
    const char *reason = json_text(payload, "reason", "");
    const char *older = strstr(reason, OLDER_WORKERS_SAY);
    json_each (argv, commands)
        older = is_argv(argv) ? NULL : older;
    message_put_text(answer, json_text(payload, "action", ""));
    message_put_text(answer, reason);
    value_put(answer, json_get(payload, "decision"));
    message_put_text(answer, older ? reason : "");
    json_each (argv, commands) {
        auto_strings struct strings words = {0};
        if (!is_argv(argv))
            continue;
        json_each (word, argv)
            strings_add(&words, word->valuestring);
        put_command(answer, &words);
    }
    if (older) {
        auto_strings struct strings words = {0};
        command_argv(older + strlen(OLDER_WORKERS_SAY), &words);
        put_command(answer, &words);
    }
    message_put_flag(answer, false);
}

static void put_rejection(struct message *answer, const cJSON *payload)
{
    message_put_text(answer, json_text(payload, "reason", NULL));
    message_put_text(answer, json_text(payload, "supported_range", NULL));
}

static const struct event_type {
    const char *name;
    enum event_kind kind;
    void (*put_payload)(struct message *answer, const cJSON *payload);
} event_types[] = {
    {"heartbeat", EVENT_HEARTBEAT, put_heartbeat},
    {"verify.result", EVENT_VERIFIED, put_verified},
    {"approval.requested", EVENT_ASKED, put_question},
    {"task.rejected", EVENT_REJECTED, put_rejection},
    {"task.terminal", EVENT_TERMINAL, NULL},
    {NULL, EVENT_OTHER, NULL},
};

static int put_event(struct message *answer, const struct task *task, size_t number,
                     const char *line, size_t length, struct error *err)
{
    if (strspn(line, " \t\r\n") >= length)
        return 0;
    auto_json cJSON *event = json_parse(line, length, JSON_LOSSY, err);
    if (!event || event_check(task, event, err) < 0)
        return error_context(err, "line %zu", number);
    const struct event_type *type = event_types;
    while (type->name && !text_is(json_text(event, "type", NULL), type->name))
        type++;
    message_put_flag(answer, true);
    message_put_number(answer, (int64_t)number);
    message_put_text(answer, json_text(event, "event_id", ""));
    message_put_number(answer, json_integer(event, "seq", 0));
    value_put(answer, event);
    message_put_number(answer, type->kind);
    if (type->put_payload)
        type->put_payload(answer, json_get(event, "payload"));
    return 0;
}

static int put_events(struct message *answer, const struct task *task, struct log *log,
                      const char *bytes, size_t count, struct error *err)
{
    struct buffer *pending = &log->pending;
    size_t start = 0, scanned = pending->length;
    buffer_add(pending, bytes, count);
    for (;;) {
        const char *text = buffer_text(pending);
        const char *end = memchr(text + scanned, '\n', pending->length - scanned);
        size_t length = (end ? (size_t)(end - text) : pending->length) - start;
        if (length > EVENT_LINE_LIMIT) {
            auto_free char *limit = size_text(EVENT_LINE_LIMIT);
            return error_set(err, "line %zu is longer than the limit of %s", log->lines + 1, limit);
        }
        if (!end)
            break;
        if (put_event(answer, task, ++log->lines, text + start, length, err) < 0)
            return -1;
        scanned = start += length + 1;
    }
    buffer_drop_front(pending, start);
    return 0;
}

static void follow_log(struct operation_call *call, const struct task *task, bool from_start,
                       const char *bytes, size_t length)
{
    auto_error struct error fault = {0};
    if (!call->state)
        call->state = allocate(1, sizeof(struct log));
    struct log *log = call->state;
    if (from_start) {
        buffer_free(&log->pending);
        log->lines = 0;
    }
    bool faulty = put_events(&call->answer, task, log, bytes, length, &fault) < 0;
    message_put_flag(&call->answer, false);
    message_put_flag(&call->answer, faulty);
    if (faulty)
        message_put_error(&call->answer, &fault);
}

static void put_result(struct message *answer, const cJSON *result)
{
    const cJSON *verification = json_get(result, "verification");
    message_put_text(answer, json_text(result, "status", ""));
    message_put_text(answer, json_text(result, "summary", ""));
    message_put_text(answer, json_text(verification, "outcome", ""));
    message_put_text(answer, json_text(verification, "details", ""));
    put_list(answer, result, "changed_files");
    put_list(answer, result, "risk_flags");
    json_each (command, json_get(result, "commands")) {
        message_put_flag(answer, true);
        message_put_text(answer, json_text(command, "command", ""));
        message_put_flag(answer, strncasecmp(json_text(command, "purpose", ""), "verif", 5) == 0);
    }
    message_put_flag(answer, false);
    json_each (artifact, json_get(result, "artifacts")) {
        message_put_flag(answer, true);
        message_put_text(answer, json_text(artifact, "kind", ""));
        message_put_text(answer, json_text(artifact, "path", ""));
        message_put_text(answer, json_text(artifact, "sha256", ""));
    }
    message_put_flag(answer, false);
    for (size_t i = 0; i < WORKER_FIGURES; i++)
        value_put(answer, json_get(json_get(result, "usage"), worker_figure_names[i]));
    value_put(answer, json_get(result, RESULT_REPLY));
}

int operation_read_worker(struct operation_call *call, struct error *err)
{
    struct task task = {0};
    size_t length;
    task.task_id = (char *)message_take_text(&call->request);
    task.trace_id = (char *)message_take_text(&call->request);
    int64_t input = message_take_number(&call->request, WORKER_LOG_START, WORKER_RESULT);
    const char *bytes = message_take_bytes(&call->request, &length);
    if (message_finish(&call->request, err) < 0)
        return -1;
    if (input != WORKER_RESULT) {
        follow_log(call, &task, input == WORKER_LOG_START, bytes, length);
        return 0;
    }
    auto_json cJSON *result = json_parse(bytes, length, JSON_LOSSY, err);
    if (!result || result_check(&task, result, err) < 0)
        return -1;
    put_result(&call->answer, result);
    return 0;
}
