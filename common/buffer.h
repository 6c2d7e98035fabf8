/* A growing run of bytes. It owns `data`, which always ends in a NUL that `length` leaves out.
 * A zeroed struct is an empty buffer. */
#pragma once

#include "common/memory.h"

struct buffer {
    char *data; /* NULL until something is added: see buffer_text */
    size_t length;
    size_t capacity;
};

#define auto_buffer cleanup(buffer_free)

void buffer_add(struct buffer *buffer, const void *bytes, size_t length);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_add_byte(struct buffer *buffer, char byte);
/* Keeps a NUL that %c gives. */
PRINTF(2, 3) void buffer_format(struct buffer *buffer, const char *pattern, ...);

/* Makes room for `length` more bytes and gives their address. Follow with buffer_resize. */
NEVER_NULL char *buffer_reserve(struct buffer *buffer, size_t length);
/* Sets the length, within what the buffer holds or has reserved. */
void buffer_resize(struct buffer *buffer, size_t length);
void buffer_drop_front(struct buffer *buffer, size_t length);

NEVER_NULL const char *buffer_text(const struct buffer *buffer);
/* Empties the buffer, and hands its text to the caller to free. */
NEVER_NULL char *buffer_take(struct buffer *buffer);
void buffer_free(struct buffer *buffer);

/* Where a download goes, and how much of it may. It borrows the buffer. */
struct intake {
    struct buffer *buffer;
    size_t limit;
    bool oversized;
};

/* libcurl's write callback for an intake. It ends the transfer rather than pass the limit. */
size_t intake_add(char *bytes, size_t size, size_t count, void *context);
