/* Reading the checkpoint that a worker left for the run that resumes it. */
#pragma once

#include "runner/readers/reading.h"

/* Sets `checkpoint` to the worker's own value, which goes back to a worker unread and which the
 * caller frees; or to NULL if the file at `path` holds none. It fails only if the inspector does.
 */
int worker_checkpoint_read(const struct reading *reading, const char *path, cJSON **checkpoint,
                           struct error *err);
