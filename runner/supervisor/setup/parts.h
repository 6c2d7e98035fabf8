/* What the files of the set-up share. */
#pragma once

#include "common/digest.h"
#include "runner/supervisor/setup/setup.h"

/* What is known of a layer for some tree before it is built. It owns `entries`. */
struct key {
    struct digest terms;    /* trees that differ in this never use the same layer */
    struct digest ignores;  /* its ignore files, which decide what a build on it keeps */
    struct strings entries; /* of struct setup_inputs */
};

/* key.c */
int setup_key(const struct site *site, const git_oid *tree, struct key *key, struct error *err);
/* Appends, sorted, the files in which two keys differ. */
void key_list_differences(const struct key *one, const struct key *other, struct strings *paths);
void key_free(struct key *key);

/* A layer that a tree might get. Start from CANDIDATE_NONE. It owns its members. */
struct candidate {
    struct site_layer layer;
    struct fit fit; /* with the tree that it was last compared to */
    struct strings notes;
    bool shared;
    bool built;   /* by this run */
    bool network; /* and with it */
};

#define CANDIDATE_NONE ((struct candidate){.layer.lock = -1})
#define auto_candidate cleanup(candidate_free)

/* candidate.c */
void candidate_free(struct candidate *candidate);
void candidate_move(struct candidate *from, struct candidate *to);
/* Notes in a finished layer's folder which tree it is for, and when its command began. */
int candidate_save(const char *folder, const git_oid *tree, int64_t began, struct error *err);
/* Reads that back. */
int candidate_open(struct candidate *candidate, const char *folder, const struct key *key,
                   struct error *err);
/* Gives 1 if it fits the tree, the files `excused` aside, which may be NULL. */
int candidate_compare(struct candidate *candidate, const struct site *site, const git_oid *tree,
                      const struct strings *excused, struct error *err);
void candidate_record(const struct candidate *candidate, struct site *site,
                      enum layer_purpose purpose);
/* Records it, and moves its layer to the site. */
void candidate_use(struct candidate *candidate, struct site *site, enum layer_purpose purpose);

/* One run of the command. It borrows its pointers. */
struct build {
    struct site *site;
    const struct key *key;
    const struct candidate *seed;    /* whose HOME it starts from; may be NULL, or have no layer */
    const struct snapshot *snapshot; /* what it runs on; NULL for the run's tree */
    const struct strings *bumped;    /* files of the run's tree to lay over that snapshot */
    bool for_patch;
    bool trusted; /* it gets the --setup-env variables */
    bool network;
    bool cache_only; /* package managers are told not even to try the network */

    bool denied; /* set if it was refused a host */
    bool missed; /* set if a package manager said that its cache lacks something */
};

/* build.c: fills a folder, and opens it as `made`. A build with `bumped` files leaves a layer to
 * seed another from even if its command fails. */
int setup_build(struct build *build, const char *folder, struct candidate *made, struct error *err);
/* The same in a folder that goes with the run. */
int setup_build_private(struct build *build, struct candidate *made, struct error *err);

/* offline.c: gives a job that has its command the means to do without a network. */
void offline_describe(const struct build *build, const char *home, struct job *job);
/* Whether the end of a failed command's output blames those means. */
bool offline_is_blamed(const char *output);
/* Puts back the denials from before an attempt whose lack of a network is now being made good. */
void offline_restore_denials(struct denials *denials, const struct denials *earlier);

/* cached.c: each gives 1 with a layer that fits the snapshot's tree, or `tree`. With 0, `found` may
 * hold one that has the key but does not fit. */
int cached_find_shared(struct site *site, const struct key *key, const struct snapshot *snapshot,
                       const git_oid *tree, struct candidate *found, struct error *err);
int cached_find_commit(struct site *site, const struct key *key, struct candidate *found,
                       struct error *err);
/* Builds the layer for the build's snapshot into the cache, unless another run does meanwhile. It
 * is shared if the build is trusted, and else serves only that commit. */
int cached_build(struct build *build, struct candidate *made, struct error *err);

/* The trusted ref. Start from trusted_none. It owns its members. */
struct trusted {
    struct key key;
    struct snapshot snapshot;
};

/* trusted.c */
struct trusted trusted_none(const struct site *site);
void trusted_free(struct trusted *trusted);
/* Gives 1 if it has the wanted key. */
int trusted_find(struct site *site, const struct key *wanted, bool for_patch,
                 struct trusted *trusted, struct error *err);
/* After that: replaces `found` with its layer, built if need be, and gives 1 if that fits `tree`.
 */
int trusted_layer(struct site *site, struct trusted *trusted, bool for_patch, const git_oid *tree,
                  struct candidate *found, struct error *err);

/* patch.c: gives the site a layer of its own for its tree, which differs from the snapshot's in the
 * files `inputs` of the key. Returns false, with a finding or an error, if it cannot. */
bool setup_build_for_patch(struct build *build, const struct strings *inputs,
                           const struct strings *replay, struct error *err);
/* Whether the operator has approved the network for it. */
bool setup_is_approved(const struct site *site);
