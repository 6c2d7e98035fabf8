/* Filling a snapshot: its commit, then each submodule, with what Git LFS has of either. */
#pragma once

#include "runner/workspace/index.h"
#include "runner/workspace/recycle.h"
#include "runner/workspace/watch.h"

/* It owns its members. */
struct filling {
    struct leftover leftover; /* what is already there */
    struct watch watch;
    struct buffer notes; /* a line for each thing that the job will lack */
    /* Zero unless the files follow from the tree alone, and that tree is in git's order. */
    struct index_tally plain;
};

void filling_free(struct filling *filling);

/* `lfs` is an empty directory, and so is `files` unless there is a leftover. Sets the snapshot's
 * submodules and LFS members. */
int populate(struct snapshot *snapshot, int files, int lfs, struct filling *filling,
             struct error *err);
