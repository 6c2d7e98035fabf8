/* What a worker sends back: events and one result. Both stay JSON, so unknown fields survive. */
#pragma once

#include "common/contract/task.h"

#define EVENT_LINE_LIMIT (4 * MIB)
#define EVENT_LOG_LIMIT (64 * MIB)
#define EVENT_COUNT_LIMIT 100000
#define RESULT_LIMIT (16 * MIB)
#define HEARTBEAT_LOST_MS 30000

/* NULL-terminated. */
extern const char *const artifact_kinds[];

/* A new event, which takes over `payload`. */
cJSON *event_new(const struct task *task, int64_t seq, const char *type, cJSON *payload);

/* Checks the envelope, and the payload of the types that decide how a run ends. */
int event_check(const struct task *task, const cJSON *event, struct error *err);

/* Checks all but the artifacts' files. */
int result_check(const struct task *task, const cJSON *result, struct error *err);
