/* Whole reads and writes, and directories. These return -1 with errno set, so that the caller can
 * say what the file was for. Paths here are trusted: for a job's files, see beneath.h. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "common/buffer.h"
#include "common/text.h"

/* Appends up to the end of the file. More than `limit` bytes is EFBIG. */
int read_all(int fd, size_t limit, struct buffer *out);
int write_all(int fd, const void *bytes, size_t length);
/* Copies from the offset of `from` to its end. */
int copy_all(int from, int to);

/* `directory` is a descriptor or AT_FDCWD. */
int file_read(int directory, const char *path, size_t limit, struct buffer *out);
int file_write(int directory, const char *path, const void *bytes, size_t length, mode_t mode);
int file_write_text(int directory, const char *path, const char *text);
bool file_exists(int directory, const char *path); /* a dangling link exists */
bool file_is_regular(const char *path);            /* or a link to such a file */

/* Opens a directory for listing and as a base for other calls. */
int directory_open(int directory, const char *path);
/* Like mkdir -p. */
int directory_make(int directory, const char *path, mode_t mode);
/* Appends the names in a directory, sorted, without "." and "..". More than `limit` is E2BIG. */
int directory_list(int directory, const char *path, size_t limit, struct strings *names);

/* Removes a file or a tree that a job may have made: of any depth and any modes, following no
 * link. An absent path is no error. */
int tree_remove(int directory, const char *path);
/* Adds the space that a file or tree takes to `bytes`. False if some of it is hidden from us. */
bool tree_measure(int directory, const char *path, int64_t *bytes);
