/* Questions about trees, which the inspector reads in our place. */
#pragma once

#include "common/digest.h"
#include "common/formats/trace.h"
#include "runner/workspace/snapshot/snapshot.h"

/* Where trees are read from, and by whom. It borrows its pointers. */
struct objects {
    struct inspector *inspector;
    const struct strings *directories;
    const char *more; /* a further directory, such as a run's own; may be NULL */
};

struct objects objects_of(const struct snapshot *snapshot, const char *more);
/* Puts the directories in a request, and lets the inspection read them. */
void objects_describe(struct objects objects, struct inspection *inspection,
                      struct message *request);

/* Where a path stops in a tree: at its end, or at the first name that is no directory. */
struct tree_stop {
    size_t length;       /* of the path, up to the end of that name */
    git_filemode_t mode; /* 0 if the name is absent */
};

int tree_follow(struct objects objects, const git_oid *tree, const char *path,
                struct tree_stop *stop, struct error *err);
/* Refuses, as a usage error, a commit in which the subdirectory is no real directory. */
int tree_check_subdirectory(struct objects objects, const struct repository *repository,
                            const git_oid *commit, const git_oid *tree, struct error *err);

/* Gives 1 if both trees have all the paths, and each differs only in dependency versions. */
int trees_only_bump_versions(struct objects objects, const git_oid *old, const git_oid *new,
                             const struct strings *paths, struct error *err);

/* What makes a file an input of the set-up, beside being a manifest. It borrows its pointers. */
struct input_rules {
    const struct strings *patterns; /* from --setup-input */
    const struct strings *named;    /* paths that the command may name */
    const char *directory;          /* where the command runs */
};

/* The files of a tree that decide what a set-up installs, and what is kept of it. */
struct setup_inputs {
    struct strings entries; /* sorted; each is a file's mode and id, a space and its path */
    struct digest ignores;  /* of its ignore files */
};

/* Fills a zeroed struct, which the caller frees after a failure too. */
int tree_setup_inputs(struct objects objects, const git_oid *tree, const struct input_rules *rules,
                      struct setup_inputs *inputs, struct error *err);
void setup_inputs_free(struct setup_inputs *inputs);

/* How a tree differs from another, as far as a set-up that ran on that one could tell. */
struct fit {
    int64_t until; /* when it first observed a difference; TRACE_NEVER if it fits both */
    char *path;    /* of that difference, for the caller to free; may be NULL */
};

/* `trace` is that of a set-up on `old`. Differences in the files `excused` do not count. */
int trees_fit(struct objects objects, const git_oid *old, const git_oid *new,
              const struct buffer *trace, const struct strings *excused, struct fit *fit,
              struct error *err);
/* Appends those of `paths` that the set-up ran. Gives 0 if its trace is incomplete, and else 1. */
int trace_find_run(struct inspector *inspector, const struct buffer *trace,
                   const struct strings *paths, struct strings *run, struct error *err);
