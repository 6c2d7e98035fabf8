/* Opening files that a job controls: never above the given directory, never through a link, and
 * never in a way that can block. The caller closes each descriptor. */
#pragma once

#include <sys/stat.h>

#include "common/buffer.h"
#include "common/error.h"

/* openat with those guarantees. Returns -1 with errno set: ELOOP for a link, EXDEV for "..". */
int open_beneath(int directory, const char *path, int flags);

/* Opens a regular file of at most `limit` bytes for reading. The error says what the path is
 * instead, and its `number` is ENOENT if it is absent, and ELOOP for a link. `status` may be NULL.
 */
int open_regular(int directory, const char *path, size_t limit, struct stat *status,
                 struct error *err);

/* Appends such a file's content. */
int read_regular(int directory, const char *path, size_t limit, struct buffer *out,
                 struct error *err);

/* "a FIFO", "a symbolic link" and so on. */
const char *file_kind_name(mode_t mode);
/* "512 bytes", "1.5 MiB". The caller frees it. */
char *size_text(size_t bytes);
