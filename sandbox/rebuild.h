/* Rebuilding a directory of an overlay's lower layer in the upper one, where it can be moved.
 * The job must be held still meanwhile. */
#pragma once

#include "sandbox/limits/limits.h"
#include "sandbox/overlay.h"

enum rebuilt {
    REBUILT,
    REBUILT_NOT,    /* it could not be done without loss, and all is as it was */
    REBUILT_PARTLY, /* it failed, and so did putting things back */
};

/* `path` is the directory's, from the overlay's top, and `parent` is the one that holds it. */
enum rebuilt rebuild_directory(const struct overlay *overlay, int parent, const char *path,
                               const struct limiter *limiter);
