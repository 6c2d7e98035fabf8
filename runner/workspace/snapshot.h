/* A snapshot: one commit, checked out once into the cache with a private .git, and then shared by
 * every job that starts from it. No job can write to it. The struct owns all but `repository`. */
#pragma once

#include "runner/workspace/repository.h"
#include "sandbox/job.h"

struct snapshot {
    const struct repository *repository;
    git_oid commit;
    git_oid tree;
    struct strings hidden; /* sorted paths in the tree that are left out */
    struct identity owner;

    char *files;            /* the checkout */
    int lock;               /* while this is open, the snapshot is in use */
    struct strings objects; /* every directory that holds objects of the commit */
    struct strings notes;   /* what the operator should know that the checkout lacks */
};

/* Fill in the first five members, with `lock` at -1. Builds the snapshot if it is not cached. */
int snapshot_acquire(struct snapshot *snapshot, const char *state, struct error *err);
void snapshot_release(struct snapshot *snapshot);

/* Lets the job's git read the objects that its repository borrows. */
void snapshot_attach_objects(const struct snapshot *snapshot, struct job *job);

/* Removes every snapshot that is not in use, and gives their number. */
int snapshots_sweep(const char *state, struct error *err);
