/* How far a task got. A run that resumes it finds the earlier edits in place, and must not make
 * them twice: a replace or a delete would fail, or do more than was asked. */
#pragma once

#include "workers/kit/work.h"

/* If the task has a checkpoint, gives `restore` the progress in it. Any error is a usage error. */
int checkpoint_read(const struct task *task,
                    int (*restore)(const cJSON *progress, void *context, struct error *err),
                    void *context, struct error *err);

/* Leaves one as an artifact, and takes over `progress`, an object. The task has already failed,
 * so a failure here is only noted. */
void checkpoint_leave(struct work *work, cJSON *progress);
