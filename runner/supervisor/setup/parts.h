/* What the files of the set-up share. */
#pragma once

#include "common/digest.h"
#include "runner/supervisor/setup/setup.h"

/* All that a layer for some tree depends on. It owns `entries`. */
struct key {
    struct digest terms;    /* trees that agree in this may use the same layer */
    struct digest ignores;  /* its ignore files, which decide what a build on it keeps */
    struct strings entries; /* of struct setup_inputs */
};

/* key.c */
int setup_key(const struct site *site, const git_oid *tree, struct key *key, struct error *err);
void key_free(struct key *key);

/* One run of the command. It borrows its pointers. */
struct build {
    struct site *site;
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
