/* Set-up: the project's command that installs dependencies, run once for each key. */
#pragma once

#include "common/digest.h"
#include "runner/supervisor/stage.h"

/* All that a layer for some tree depends on. It owns `inputs`. */
struct key {
    struct digest terms;   /* trees that agree in this may use the same layer */
    struct digest ignores; /* its ignore files, which decide what a build on it keeps */
    struct strings inputs; /* sorted; the tree need not have them all */
};

/* key.c */
int setup_key(const struct run *run, const git_oid *tree, struct key *key, struct error *err);
void key_free(struct key *key);
/* One run of the command. It borrows its pointers. */
struct build {
    struct run *run;
    const char *layer;               /* the folder to fill */
    const char *seed;                /* a layer whose HOME it starts with, or NULL */
    const struct snapshot *snapshot; /* what it runs on; NULL for the run's tree */
    const struct strings *bumped;    /* files of the run's tree to lay over that snapshot */
    bool for_patch;
    bool trusted; /* it gets the --setup-env variables */
    bool network;

    bool denied; /* set if it was refused a host */
};

/* build.c: fills the layer, and appends what its users should know to `notes`. */
int setup_build(struct build *build, struct strings *notes, struct error *err);
/* The set-up sandbox, for any of the project's commands; and why one failed, if it did. */
void setup_describe(const struct project *project, const char *command, bool network,
                    struct job *job);
int setup_failure(struct run *run, const struct stage *stage, const cJSON *report,
                  struct error *err);
