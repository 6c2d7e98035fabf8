#include "sandbox/gate/tls.h"

#include <string.h>

#include "common/buffer.h"

#define RECORD_HEADER 5
#define FIRST_RECORD_TYPE 20
#define RECORD_HANDSHAKE 22
#define LAST_RECORD_TYPE 24
#define CLIENT_HELLO 1
#define EXTENSION_SERVER_NAME 0

/* Reading past the end gives zeroes, and sets `broken` for good. */
struct cursor {
    const uint8_t *at;
    size_t left;
    bool *broken;
};

static struct cursor take_bytes(struct cursor *cursor, size_t count)
{
    if (count > cursor->left) {
        *cursor->broken = true;
        cursor->left = count = 0;
    }
    struct cursor taken = {cursor->at, count, cursor->broken};
    cursor->at += count;
    cursor->left -= count;
    return taken;
}

static size_t take_number(struct cursor *cursor, size_t width)
{
    struct cursor bytes = take_bytes(cursor, width);
    size_t number = 0;
    for (size_t i = 0; i < bytes.left; i++)
        number = number << 8 | bytes.at[i];
    return number;
}

static struct cursor take_vector(struct cursor *cursor, size_t width)
{
    return take_bytes(cursor, take_number(cursor, width));
}

/* Servers differ on which of two names they would use, so there may be only one. */
static void read_server_name(struct cursor extension, char **name)
{
    struct cursor list = take_vector(&extension, 2);
    size_t type = take_number(&list, 1);
    struct cursor text = take_vector(&list, 2);
    if (*name || type != 0 || list.left || extension.left || memchr(text.at, '\0', text.left))
        *extension.broken = true;
    else
        *name = copy_span((const char *)text.at, text.left);
}

static void read_body(struct cursor hello, char **name)
{
    take_bytes(&hello, 2 + 32); /* version, random */
    take_vector(&hello, 1);     /* session */
    take_vector(&hello, 2);     /* cipher suites */
    take_vector(&hello, 1);     /* compression */
    struct cursor extensions = hello.left ? take_vector(&hello, 2) : hello;
    *hello.broken |= hello.left > 0;
    while (extensions.left) {
        size_t type = take_number(&extensions, 2);
        struct cursor extension = take_vector(&extensions, 2);
        if (type == EXTENSION_SERVER_NAME)
            read_server_name(extension, name);
    }
}

enum reading tls_read_opening(const uint8_t *bytes, size_t length, int port)
{
    if (length && (bytes[0] < FIRST_RECORD_TYPE || bytes[0] > LAST_RECORD_TYPE))
        return READING_INVALID;
    if (length < 2)
        return READING_INCOMPLETE;
    /* Some servers overlook the version of a first record. On other ports, the same bytes may well
     * be another protocol's length. */
    return bytes[1] == 3 || port == 443 ? READING_DONE : READING_INVALID;
}

enum reading tls_read_hello(const uint8_t *bytes, size_t length, char **name)
{
    auto_buffer struct buffer handshake = {0};
    for (size_t at = 0; length - at >= RECORD_HEADER;) {
        size_t size = (size_t)bytes[at + 3] << 8 | bytes[at + 4];
        if (bytes[at] != RECORD_HANDSHAKE || size == 0)
            return READING_INVALID;
        if (size > length - at - RECORD_HEADER)
            break;
        buffer_add(&handshake, bytes + at + RECORD_HEADER, size);
        at += RECORD_HEADER + size;

        bool broken = false;
        struct cursor message = {(const uint8_t *)handshake.data, handshake.length, &broken};
        if (take_number(&message, 1) != CLIENT_HELLO)
            return READING_INVALID;
        struct cursor hello = take_vector(&message, 3);
        if (broken)
            continue;
        auto_free char *found = NULL;
        read_body(hello, &found);
        if (broken || message.left)
            return READING_INVALID;
        *name = take(found);
        return READING_DONE;
    }
    return READING_INCOMPLETE;
}
