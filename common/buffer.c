#include "common/buffer.h"

#include <assert.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *buffer_reserve(struct buffer *buffer, size_t length)
{
    assert(length < SIZE_MAX / 4 - buffer->length);
    size_t needed = buffer->length + length + 1;
    if (!buffer->data || needed > buffer->capacity) {
        size_t doubled = 2 * buffer->capacity + 64;
        buffer->capacity = needed > doubled ? needed : doubled;
        buffer->data = must(realloc(buffer->data, buffer->capacity));
        buffer->data[buffer->length] = '\0';
    }
    return buffer->data + buffer->length;
}

void buffer_resize(struct buffer *buffer, size_t length)
{
    buffer_reserve(buffer, 0);
    assert(length < buffer->capacity);
    buffer->length = length;
    buffer->data[length] = '\0';
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t length)
{
    char *end = buffer_reserve(buffer, length);
    if (length)
        memcpy(end, bytes, length);
    end[length] = '\0';
    buffer->length += length;
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

void buffer_add_byte(struct buffer *buffer, char byte)
{
    buffer_add(buffer, &byte, 1);
}

void buffer_format(struct buffer *buffer, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    int saved = errno;
    char *made;
    int length = vasprintf(&made, pattern, arguments);
    va_end(arguments);
    auto_free char *text = must(length < 0 ? NULL : made);
    buffer_add(buffer, text, (size_t)length);
    errno = saved;
}

void buffer_drop_front(struct buffer *buffer, size_t length)
{
    assert(length <= buffer->length);
    if (length == 0)
        return;
    memmove(buffer->data, buffer->data + length, buffer->length - length);
    buffer_resize(buffer, buffer->length - length);
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

char *buffer_take(struct buffer *buffer)
{
    char *text = buffer->data ? buffer->data : copy_text("");
    *buffer = (struct buffer){0};
    return text;
}

void buffer_free(struct buffer *buffer)
{
    free_at(&buffer->data);
    *buffer = (struct buffer){0};
}

size_t intake_add(char *bytes, size_t size, size_t count, void *context)
{
    struct intake *intake = context;
    size_t length = size * count;
    if ((intake->oversized = length > intake->limit - intake->buffer->length))
        return 0;
    buffer_add(intake->buffer, bytes, length);
    return length;
}
