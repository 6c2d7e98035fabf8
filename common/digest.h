/* SHA-256, as lower-case hexadecimal. */
#pragma once

#include <stddef.h>

struct digest {
    char hex[65];
};

struct digest digest_bytes(const void *bytes, size_t length);

/* Hashes from the offset of `fd` to its end, and writes those same bytes to `copy` unless it is
 * -1. Returns -1 with errno set. */
int digest_file(int fd, int copy, struct digest *digest);
