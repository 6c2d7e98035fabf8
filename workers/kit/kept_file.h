/* A growing file in a bookkeeping folder, which outlives `git clean -fdx` and the like: what was
 * written stays reachable through a descriptor, and can be put back under its name.
 * The struct owns its members. */
#pragma once

#include "common/digest.h"
#include "common/error.h"

struct kept_file {
    char *path;   /* relative to the workspace; NULL until it is created */
    int top;      /* the workspace; borrowed */
    int original; /* always has everything, so that a reader who holds it open misses nothing */
    int stand_in; /* what is at `path` since the original went; else -1 */
};

/* Starts an empty file, in place of whatever is there. */
int kept_file_create(struct kept_file *file, int top, const char *path, struct error *err);
int kept_file_append(struct kept_file *file, const void *bytes, size_t length, struct error *err);
/* Puts the file back if it has been removed or replaced. */
int kept_file_restore(struct kept_file *file, struct error *err);
/* Restores the file, and hashes what is then at its path. */
int kept_file_digest(struct kept_file *file, struct digest *digest, struct error *err);
void kept_file_close(struct kept_file *file);
