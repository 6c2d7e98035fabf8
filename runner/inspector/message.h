/* The one format between the supervisor and the inspector: a row of typed fields, which are taken
 * in the order in which they were put.
 *
 * A field that is absent, of another type or out of bounds makes the message malformed. From then
 * on every taker gives a harmless value, so take all the fields and then call message_finish once,
 * before acting on any. What a taker gives points into the message. A zeroed struct is empty. */
#pragma once

#include <stdint.h>

#include "common/buffer.h"
#include "common/error.h"
#include "common/text.h"

#define MESSAGE_LIMIT (64 * MIB)

struct message {
    struct buffer bytes;
    size_t taken;
    bool malformed;
};

#define auto_message cleanup(message_free)

void message_free(struct message *message);

void message_put_number(struct message *message, int64_t number);
void message_put_flag(struct message *message, bool flag);
void message_put_bytes(struct message *message, const void *bytes, size_t length);
/* `text` and `list` may be NULL. */
void message_put_text(struct message *message, const char *text);
void message_put_strings(struct message *message, const struct strings *list);

/* Gives `least` if it fails. */
int64_t message_take_number(struct message *message, int64_t least, int64_t most);
bool message_take_flag(struct message *message);
/* A NUL follows the bytes. */
NEVER_NULL const char *message_take_bytes(struct message *message, size_t *length);
/* A text holds no NUL. It need not be UTF-8. */
NEVER_NULL const char *message_take_text(struct message *message);
const char *message_take_text_or_null(struct message *message);
/* A relative path with no empty, "." or ".." step. Links may still lie on the way. */
NEVER_NULL const char *message_take_path(struct message *message);
/* These append copies of at most `most` items. */
void message_take_strings(struct message *message, size_t most, struct strings *list);
void message_take_paths(struct message *message, size_t most, struct strings *list);

/* For a list that runs to the end of the message. False once it is malformed. */
bool message_has_more(const struct message *message);
/* For the caller's own checks of a field: makes the message malformed unless `sound`. */
void message_require(struct message *message, bool sound);
/* Fails, as inspector_failed, if the message is malformed or has fields left. */
int message_finish(const struct message *message, struct error *err);

/* An error with its fix, its number and whether it is one of usage. */
void message_put_error(struct message *message, const struct error *error);
void message_take_error(struct message *message, struct error *error);
