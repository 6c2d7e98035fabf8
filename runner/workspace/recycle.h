/* Taking over the files of an idle snapshot, so that a new commit costs only its difference. */
#pragma once

#include "runner/workspace/snapshot.h"

#define RECYCLE_OFFER "offer"

/* What the files show before they are brought up to date. It owns its index. */
struct leftover {
    git_oid tree;
    struct buffer index; /* empty if there are no files */
};

void leftover_free(struct leftover *leftover);

/* Offers a snapshot's files to later ones. They must follow from its tree and its family alone.
 * Returns -1 with errno set. */
int recycle_offer(const struct snapshot *snapshot, size_t entries);

/* Looks among the cache's entries whose names start with `family` for an idle one that differs
 * little. If there is one, this removes it, and moves its files, less their .git, to `snapshot`. */
void recycle_take(const struct snapshot *snapshot, const char *state, const char *family,
                  struct leftover *leftover);
