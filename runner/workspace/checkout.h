/* Writing a tree, or its difference from another, into a directory. The trees are hostile: no
 * name in them leads out of the directory or into a .git. */
#pragma once

#include <time.h>

#include "runner/workspace/git.h"
#include "sandbox/job.h"

/* Borrows its pointers. */
struct checkout {
    git_repository *objects;
    const struct identity *owner;
    const struct strings *hidden; /* sorted paths to leave out */
    bool upper_layer;             /* the directory is empty, and will lie over the old tree */
    const struct timespec *mtime; /* for every file; NULL for now */
    git_index *index;             /* gains each file's size and time; may be NULL */

    size_t entries, submodules, lfs_pointers; /* counted as it goes */
};

/* `old` is what the directory shows now, or NULL if it is empty. */
int checkout_write(struct checkout *checkout, int directory, const git_tree *old,
                   const git_tree *new, struct error *err);

/* Hands an entry that we made to the job's user. `name` may be "" for `directory` itself. */
int give_to_job(const struct identity *owner, int directory, const char *name);

bool is_lfs_pointer(const struct buffer *content);
