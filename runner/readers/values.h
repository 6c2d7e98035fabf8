/* A JSON value as the typed fields of a message, for what the supervisor passes on without acting
 * on it, such as a worker's checkpoint. Taking one parses no text, and as the supervisor prints it
 * itself, even a subverted inspector cannot make it write broken JSON or a terminal's commands. */
#pragma once

#include "common/json.h"
#include "runner/inspector/message.h"

/* `value` may be NULL. */
void value_put(struct message *message, const cJSON *value);
/* Gives what was put, for the caller to free. It is at most JSON_MAX_DEPTH deep. */
cJSON *value_take(struct message *message);
