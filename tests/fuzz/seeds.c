/* Writes the inputs that every fuzz target starts from into the current directory. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/file.h"
#include "tests/unit/sandbox/gate/samples.h"

static const char *const requests[] = {SAMPLE_GET SAMPLE_OTHER, SAMPLE_POST SAMPLE_GET,
                                       SAMPLE_CHUNKED SAMPLE_GET, SAMPLE_UPGRADE SAMPLE_GET};

/* Saves it twice: as it is, and after the byte of settings that the inspector's target takes. */
static bool save(struct buffer *seed, size_t number)
{
    auto_free char *plain = format("%zu", number);
    auto_free char *prefixed = format("%zu-inspector", number);
    auto_buffer struct buffer longer = {0};
    buffer_add_byte(&longer, (char)number);
    buffer_add(&longer, seed->data, seed->length);
    return file_write(AT_FDCWD, plain, seed->data, seed->length, 0644) == 0 &&
           file_write(AT_FDCWD, prefixed, longer.data, longer.length, 0644) == 0;
}

int main(void)
{
    struct buffer seeds[LENGTH(requests) + 4] = {0}, *next = seeds;
    for (size_t i = 0; i < LENGTH(requests); i++)
        buffer_add_text(next++, requests[i]);
    sample_query("\3www\4site\4test", 1, next++);
    sample_hello("site.test", KIB, next++);
    sample_hello("other.test", 16, next++);
    sample_hello("", KIB, next);
    bool saved = true;
    for (size_t i = 0; i < LENGTH(seeds); i++) {
        saved = saved && save(&seeds[i], i);
        buffer_free(&seeds[i]);
    }
    if (!saved)
        perror("cannot write a seed");
    return saved ? EXIT_SUCCESS : EXIT_FAILURE;
}
