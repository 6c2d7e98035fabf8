#include "common/contract/message.h"

#include "common/clock.h"
#include "common/id.h"

static const struct json_field event_fields[] = {
    {.key = "event_id"}, {.key = "seq", .kind = JSON_INTEGER},    {.key = "ts"},
    {.key = "type"},     {.key = "payload", .kind = JSON_OBJECT}, {0},
};

static const struct {
    const char *type;
    const struct json_field *fields;
} payloads[] = {
    {"task.terminal",
     (const struct json_field[]){{.key = "status", .choices = worker_state_names}, {0}}},
    {"verify.result",
     (const struct json_field[]){{.key = "commands", .kind = JSON_STRING_LIST, .optional = true},
                                 {0}}},
};

static const struct json_field command_fields[] = {
    {.key = "command"},
    {.key = "exit_code", .kind = JSON_INTEGER},
    {.key = "purpose"},
    {0},
};

static const struct json_field verification_fields[] = {
    {.key = "outcome", .choices = outcome_names},
    {.key = "details"},
    {0},
};

const char *const artifact_kinds[] = {"event_log", "patch", "file", NULL};

static const struct json_field artifact_fields[] = {
    {.key = "kind", .choices = artifact_kinds},
    {.key = "path"},
    {.key = "sha256"},
    {0},
};

static const struct json_field usage_fields[] = {
    {.key = "provider_calls", .kind = JSON_INTEGER, .optional = true},
    {.key = "input_tokens", .kind = JSON_INTEGER, .optional = true},
    {.key = "output_tokens", .kind = JSON_INTEGER, .optional = true},
    {.key = "cost_usd", .kind = JSON_NUMBER, .optional = true},
    {0},
};

static const struct json_field result_fields[] = {
    {.key = "status", .choices = worker_state_names},
    {.key = "summary"},
    {.key = "changed_files", .kind = JSON_STRING_LIST},
    {.key = "commands", .kind = JSON_LIST, .fields = command_fields},
    {.key = "verification", .kind = JSON_OBJECT, .fields = verification_fields},
    {.key = "artifacts", .kind = JSON_LIST, .fields = artifact_fields},
    {.key = "usage", .kind = JSON_OBJECT, .fields = usage_fields, .optional = true},
    {.key = "risk_flags", .kind = JSON_STRING_LIST, .optional = true},
    {0},
};

cJSON *event_new(const struct task *task, int64_t seq, const char *type, cJSON *payload)
{
    auto_free char *id = id_new();
    auto_free char *now = clock_text(clock_wall_ms());
    cJSON *event = task_message(task);
    json_set_text(event, "event_id", id);
    json_set_integer(event, "seq", seq);
    json_set_text(event, "ts", now);
    json_set_text(event, "type", type);
    json_set(event, "payload", payload);
    return event;
}

int event_check(const struct task *task, const cJSON *event, struct error *err)
{
    if (task_check_message(task, event, err) < 0 || json_check(event, event_fields, err) < 0)
        return -1;
    if (json_integer(event, "seq", 0) < 1)
        return error_set(err, "seq must be 1 or more");
    for (size_t i = 0; i < LENGTH(payloads); i++) {
        if (text_is(json_text(event, "type", NULL), payloads[i].type) &&
            json_check(json_get(event, "payload"), payloads[i].fields, err) < 0)
            return error_context(err, "%s", payloads[i].type);
    }
    return 0;
}

int result_check(const struct task *task, const cJSON *result, struct error *err)
{
    if (task_check_message(task, result, err) < 0 || json_check(result, result_fields, err) < 0)
        return -1;
    const char *outcome = json_text(json_get(result, "verification"), "outcome", "");
    if (text_is(json_text(result, "status", NULL), "completed") && !text_is(outcome, "passed"))
        return error_set(err, "status is completed, but verification.outcome is %s, not passed",
                         outcome);
    json_each (artifact, json_get(result, "artifacts")) {
        if (text_is(json_text(artifact, "kind", NULL), "event_log"))
            return 0;
    }
    return error_set(err, "artifacts has no event_log");
}
