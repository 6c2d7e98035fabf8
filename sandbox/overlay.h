/* The overlays of a job, as pid 1 knows them, and which layer a path comes from. */
#pragma once

#include <sys/types.h>

#include "common/memory.h"

#define OVERLAY_LAYERS 3

struct overlay {
    const char *target; /* borrowed */
    dev_t device;       /* of each directory in it */
    bool repeatable;    /* see `struct attachment` */
    /* If it was repeatable until a grant: skep's own worker, or else 0. That cannot be held or
     * looked into, but it only waits for its command, so a rebuild goes on beside it. */
    pid_t worker;
    /* Read-only mounts, from the upper layer down. The last may be -1. */
    int layers[OVERLAY_LAYERS];
};

/* Pid 1 keeps these, and their descriptors, until it exits. */
struct overlays {
    struct overlay *items;
    size_t count;
    const struct limiter *limiter; /* borrowed */
};

bool overlays_have_layer(const struct overlays *overlays, int fd);
/* Whether a lower layer has a part in a directory, which the kernel then refuses to move.
 * `path` is relative to the overlay's top, and has no link in it. */
bool overlay_pins(const struct overlay *overlay, const char *path);
