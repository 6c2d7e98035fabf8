#include "runner/inspector/message.h"

#include <string.h>

#include "runner/inspector/failure.h"

/* A field is its type and a number. For bytes, that is their length; they and a NUL follow. */
enum type {
    TYPE_NUMBER = 'n',
    TYPE_BYTES = 'b',
    TYPE_NULL = '-',
};

#define FIELD_HEAD (1 + sizeof(int64_t))
#define LARGEST_ERRNO 4095
#define LONGEST_ERROR (16 * KIB)

void message_free(struct message *message)
{
    buffer_free(&message->bytes);
    *message = (struct message){0};
}

static void put_head(struct message *message, enum type type, int64_t number)
{
    buffer_add_byte(&message->bytes, (char)type);
    buffer_add(&message->bytes, &number, sizeof(number));
}

void message_put_number(struct message *message, int64_t number)
{
    put_head(message, TYPE_NUMBER, number);
}

void message_put_flag(struct message *message, bool flag)
{
    message_put_number(message, flag);
}

void message_put_bytes(struct message *message, const void *bytes, size_t length)
{
    put_head(message, TYPE_BYTES, (int64_t)length);
    buffer_add(&message->bytes, bytes, length);
    buffer_add_byte(&message->bytes, '\0');
}

void message_put_text(struct message *message, const char *text)
{
    if (text)
        message_put_bytes(message, text, strlen(text));
    else
        put_head(message, TYPE_NULL, 0);
}

void message_put_strings(struct message *message, const struct strings *list)
{
    size_t count = list ? list->count : 0;
    message_put_number(message, (int64_t)count);
    for (size_t i = 0; i < count; i++)
        message_put_text(message, list->items[i]);
}

void message_require(struct message *message, bool sound)
{
    message->malformed |= !sound;
}

static size_t bytes_left(const struct message *message)
{
    return message->malformed ? 0 : message->bytes.length - message->taken;
}

bool message_has_more(const struct message *message)
{
    return bytes_left(message) > 0;
}

static bool comes_next(const struct message *message, enum type type)
{
    return bytes_left(message) >= FIELD_HEAD && message->bytes.data[message->taken] == (char)type;
}

static int64_t take_head(struct message *message, enum type type, int64_t least, int64_t most)
{
    int64_t number = least;
    message_require(message, comes_next(message, type));
    if (!message->malformed) {
        memcpy(&number, message->bytes.data + message->taken + 1, sizeof(number));
        message->taken += FIELD_HEAD;
    }
    message_require(message, number >= least && number <= most);
    return message->malformed ? least : number;
}

int64_t message_take_number(struct message *message, int64_t least, int64_t most)
{
    return take_head(message, TYPE_NUMBER, least, most);
}

bool message_take_flag(struct message *message)
{
    return message_take_number(message, 0, 1);
}

const char *message_take_bytes(struct message *message, size_t *length)
{
    size_t claimed = (size_t)take_head(message, TYPE_BYTES, 0, MESSAGE_LIMIT);
    const char *bytes = buffer_text(&message->bytes) + message->taken;
    message_require(message, claimed < bytes_left(message) && bytes[claimed] == '\0');
    *length = message->malformed ? 0 : claimed;
    if (message->malformed)
        return "";
    message->taken += claimed + 1;
    return bytes;
}

const char *message_take_text(struct message *message)
{
    size_t length;
    const char *text = message_take_bytes(message, &length);
    message_require(message, strlen(text) == length);
    return message->malformed ? "" : text;
}

const char *message_take_text_or_null(struct message *message)
{
    if (!comes_next(message, TYPE_NULL))
        return message_take_text(message);
    take_head(message, TYPE_NULL, 0, 0);
    return NULL;
}

const char *message_take_path(struct message *message)
{
    const char *path = message_take_text(message);
    for (const char *step = path; !message->malformed; step++) {
        size_t length = strcspn(step, "/");
        message_require(message, length > strlen("..") || strspn(step, ".") < length);
        step += length;
        if (!*step)
            break;
    }
    return message->malformed ? "" : path;
}

static void take_list(struct message *message, const char *(*take_item)(struct message *),
                      size_t most, struct strings *list)
{
    size_t count = (size_t)message_take_number(message, 0, MESSAGE_LIMIT);
    message_require(message, count <= most);
    for (; count && !message->malformed; count--) {
        const char *item = take_item(message);
        if (!message->malformed)
            strings_add(list, item);
    }
}

void message_take_strings(struct message *message, size_t most, struct strings *list)
{
    take_list(message, message_take_text, most, list);
}

void message_take_paths(struct message *message, size_t most, struct strings *list)
{
    take_list(message, message_take_path, most, list);
}

int message_finish(const struct message *message, struct error *err)
{
    if (!message->malformed && !message_has_more(message))
        return 0;
    error_set(err, "a message to or from the inspector is malformed");
    return inspector_blame(err);
}

void message_put_error(struct message *message, const struct error *error)
{
    message_put_text(message, error->cause);
    message_put_text(message, error->fix);
    message_put_number(message, error->number);
    message_put_flag(message, error->usage);
}

void message_take_error(struct message *message, struct error *error)
{
    error_clear(error);
    error->cause = copy_span(message_take_text(message), LONGEST_ERROR);
    const char *fix = message_take_text_or_null(message);
    error->fix = fix ? copy_span(fix, LONGEST_ERROR) : NULL;
    error->number = (int)message_take_number(message, 0, LARGEST_ERRNO);
    error->usage = message_take_flag(message);
}
