/* One input as several: the parts between lines that hold only "~". */
#pragma once

#include <string.h>

#include "common/buffer.h"
#include "common/error.h"
#include "common/text.h"
#include "tests/fuzz/fuzz.h"

#define PARTS 4
#define SEPARATOR "\n~\n"

struct input {
    struct buffer parts[PARTS]; /* the last has the rest */
    const char *text[PARTS];    /* each up to its first NUL; "" if it is absent */
};

#define auto_input cleanup(input_free)

static inline struct input input_split(const uint8_t *bytes, size_t length)
{
    struct input input = {0};
    for (size_t i = 0; i < PARTS; i++) {
        const uint8_t *end =
            i + 1 < PARTS ? memmem(bytes, length, SEPARATOR, strlen(SEPARATOR)) : NULL;
        size_t size = end ? (size_t)(end - bytes) : length,
               used = end ? size + strlen(SEPARATOR) : size;
        /* With no room to spare, so that a read past the end is seen. */
        input.parts[i] =
            (struct buffer){memcpy(allocate(size + 1, 1), bytes, size), size, size + 1};
        input.text[i] = input.parts[i].data;
        bytes += used;
        length -= used;
    }
    return input;
}

static inline void input_free(struct input *input)
{
    for (size_t i = 0; i < PARTS; i++)
        buffer_free(&input->parts[i]);
}

/* Whether a call succeeded, given that it must have set the error exactly if it did not. */
static inline bool accepted(bool succeeded, struct error *err)
{
    assert(succeeded == !err->cause);
    error_clear(err);
    return succeeded;
}

static inline bool same_bytes(const struct buffer *one, const struct buffer *other)
{
    return one->length == other->length &&
           memcmp(buffer_text(one), buffer_text(other), one->length) == 0;
}
