/* Taking over the files of an idle snapshot, so that a new commit costs only its difference. */
#pragma once

#include "runner/workspace/snapshot/snapshot.h"

#define RECYCLE_OFFER "offer"

/* Where the .git of the files that were taken over goes, beside them, for the sake of its index. */
#define RECYCLED_GIT "earlier-git"
/* An entry's own objects. They go beside the files too, as only they have a merge's tree. */
#define SNAPSHOT_FETCHED "fetched"

/* What the files show before they are brought up to date. */
struct leftover {
    bool present;
    git_oid tree;
};

/* Offers a snapshot's files to later ones. They must follow from its tree and its family alone.
 * Returns -1 with errno set. */
int recycle_offer(const struct snapshot *snapshot, size_t entries);

/* Looks among the cache's entries whose names start with `family` for an idle one that differs
 * little. If there is one, this removes it, and moves its files into the directory `draft`. */
int recycle_take(const struct snapshot *snapshot, const char *state, const char *family, int draft,
                 struct leftover *leftover, struct error *err);
