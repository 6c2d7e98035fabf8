/* Lets a job rename a directory that comes from an overlay's lower layer.
 *
 * An unprivileged overlay answers that with EXDEV, which breaks `git mv` and os.rename. So pid 1
 * sees each rename first, and rebuilds such a directory in the upper layer. The job's own call
 * then goes ahead: pid 1 decides nothing, and does nothing that the job could not do itself. */
#pragma once

#include <linux/seccomp.h>

#include "common/memory.h"

struct overlay {
    const char *target;
    int lower;
};

struct overlays {
    struct overlay *items;
    size_t count;
};

/* Takes over `lower`. `target` must outlive the list. */
void overlays_add(struct overlays *overlays, const char *target, int lower);

/* Returns false if the call is no rename. */
bool rename_prepare(const struct overlays *overlays, const struct seccomp_notif *call);
