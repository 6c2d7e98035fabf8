/* A set-up layer: a folder with what a set-up command left behind, which jobs only read. */
#pragma once

#include "runner/workspace/job/workspace.h"

#define LAYER_FILES "files" /* the ignored files of its workspace */
#define LAYER_HOME "home"
/* Where the inspector gathers LAYER_FILES, in the folder of the workspace. */
#define LAYER_KEPT "kept"

/* Empties the layer's two directories. HOME starts as a copy of the layer `seed`'s, unless NULL. */
int layer_begin(const char *layer, const char *seed, const struct identity *owner,
                struct error *err);
/* Removes them. */
void layer_discard(const char *layer);

/* Once the job is gone: moves the ignored files of a workspace that showed `tree` into the layer.
 * `dropped` gains the other paths that the job wrote. */
int layer_harvest(const char *layer, const struct workspace *workspace, const git_oid *tree,
                  struct strings *dropped, struct error *err);
/* scrub.c: removes special files, and whatever holds one of `secrets`, which `leaks` then names.
 * All that stays is readable to its owner. Fails if a copy would take more than `most` bytes. */
int layer_scrub(struct inspector *inspector, const char *layer, const struct strings *secrets,
                int64_t most, struct strings *leaks, struct error *err);
