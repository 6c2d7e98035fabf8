/* A place on disk for the writes under --cow, where memory will not do.
 *
 * An overlay marks a directory that was removed or replaced with an extended attribute, which a
 * tmpfs cannot hold before Linux 6.6. There `rm -r` would fail with EIO. */
#pragma once

#include "sandbox/job.h"

/* Owns a folder in the state directory. A zeroed struct is none. */
struct cow_layers {
    char *path;
    int lock;
};

/* Gives the job an attachment for each --cow directory that needs a layer on disk and can have one.
 * Its target is spelled as in `job->cow`. Removes what a killed skep left. */
void cow_layers_open(struct cow_layers *layers, struct job *job);
void cow_layers_remove(struct cow_layers *layers);
