/* The difference between two trees: each changed path, and a patch that `git apply` takes. */
#pragma once

#include "policy/risk.h"
#include "runner/workspace/deadline.h"
#include "runner/workspace/git.h"

/* Borrows its pointers. */
struct patch_output {
    int fd;                  /* gets the patch */
    struct strings *changed; /* gains the paths, sorted */
    struct risks *risks;
    struct deadline *deadline;
    void (*observe)(void *context, const struct change *change); /* may be NULL */
    void *context;
    struct pin pin;               /* for the risk flags */
    const struct strings *hidden; /* sorted paths to leave out; may be NULL */
    struct strings *skipped;      /* with `hidden`: gains those that differ */
    size_t added, removed;        /* lines */
};

/* No attribute has a say, so a change cannot hide its own diff. */
int patch_write(git_repository *objects, const git_oid *old, const git_oid *new,
                struct patch_output *output, struct error *err);
