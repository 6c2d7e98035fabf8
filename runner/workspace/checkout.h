/* Writing a tree, or its difference from another, into a directory. The trees are hostile: no
 * name in them leads out of the directory or into a .git. */
#pragma once

#include <time.h>

#include "runner/workspace/git.h"
#include "sandbox/job.h"

#define CHECKOUT_INDEX ".git/index"

/* Borrows its pointers. */
struct checkout {
    git_repository *objects;
    const struct identity *owner;
    const struct strings *hidden; /* sorted paths to leave out */
    bool upper_layer;             /* the directory is empty, and will lie over the old tree */
    const struct timespec *mtime; /* for every file; NULL for now */

    size_t entries, submodules, lfs_pointers; /* counted as it goes */
};

/* `old` is what the directory shows now, or NULL if it is empty. */
int checkout_write(struct checkout *checkout, int directory, const git_tree *old,
                   const git_tree *new, struct error *err);

/* Writes the index of the checkout in `directory`, such that the job's git finds every file
 * unchanged without reading it. No job may have run there yet. */
int checkout_save_index(git_index *index, const struct identity *owner, int directory,
                        struct error *err);

/* The same, with the entries as they are. */
int checkout_write_index(git_index *index, const struct identity *owner, int directory,
                         struct error *err);
/* Keeps git from taking what a checkout of `tree` leaves out for deleted. */
void checkout_mark_left_out(git_index *index, const git_tree *tree, const struct strings *hidden);

/* Hands an entry that we made to the job's user. `name` may be "" for `directory` itself. */
int give_to_job(const struct identity *owner, int directory, const char *name);

bool is_lfs_pointer(const struct buffer *content);
