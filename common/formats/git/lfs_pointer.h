/* The text of a Git LFS pointer, which is hostile. */
#pragma once

#include <stdint.h>

#include "common/buffer.h"
#include "common/digest.h"

#define LFS_POINTER_START "version https://git-lfs.github.com/spec/"

/* Whether it presents itself as a Git LFS pointer, well-formed or not. */
bool content_is_pointer(const char *bytes, size_t length);

struct lfs_pointer {
    struct digest id;
    int64_t size;
};

/* False unless the pointer names the very bytes that the file should have. */
bool lfs_parse(const char *bytes, size_t length, struct lfs_pointer *pointer);
void lfs_format(const struct lfs_pointer *pointer, struct buffer *out);
