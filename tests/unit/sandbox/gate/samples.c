#include "tests/unit/sandbox/gate/samples.h"

#include <string.h>

#include "common/text.h"

static void add_number(struct buffer *out, size_t number, int width)
{
    while (width--)
        buffer_add_byte(out, (char)(number >> 8 * width));
}

static void add_vector(struct buffer *out, const char *bytes, size_t length, int width)
{
    add_number(out, length, width);
    buffer_add(out, bytes, length);
}

void sample_query(const char *labels, int type, struct buffer *out)
{
    buffer_add(out, "\x12\x34\1\0\0\1\0\0\0\0\0\0", 12);
    buffer_add(out, labels, strlen(labels) + 1);
    add_number(out, (size_t)type, 2);
    add_number(out, 1, 2);
}

static void add_extensions(const char *names, struct buffer *out)
{
    auto_strings struct strings list = {0};
    auto_buffer struct buffer extensions = {0};
    add_number(&extensions, 43, 2); /* supported versions */
    add_vector(&extensions, "\2\3\4", 3, 2);
    strings_split(&list, names, ' ');
    strings_each (name, &list) {
        add_number(&extensions, 0, 2);
        add_number(&extensions, strlen(name) + 5, 2);
        add_number(&extensions, strlen(name) + 3, 2);
        add_number(&extensions, 0, 1);
        add_vector(&extensions, name, strlen(name), 2);
    }
    add_vector(out, extensions.data, extensions.length, 2);
}

void sample_hello(const char *names, size_t record_size, struct buffer *out)
{
    auto_buffer struct buffer body = {0};
    auto_buffer struct buffer message = {0};
    buffer_format(&body, "\3\3%032d", 0);
    add_vector(&body, "", 0, 1);
    add_vector(&body, "\x13\1", 2, 2);
    add_vector(&body, "", 1, 1);
    add_extensions(names, &body);
    add_number(&message, 1, 1);
    add_vector(&message, body.data, body.length, 3);
    for (size_t at = 0; at < message.length; at += record_size) {
        size_t left = message.length - at;
        buffer_add_text(out, "\x16\3\1");
        add_vector(out, message.data + at, left < record_size ? left : record_size, 2);
    }
}
