/* How far a plan got. A run that resumes it finds the earlier edits in place, and must not make
 * them twice: a replace or a delete would fail, or do more than was asked. */
#pragma once

#include "workers/local/steps.h"

/* Marks the steps that the task's checkpoint, if it has one, says are done. */
int checkpoint_read(const struct task *task, struct steps *steps, struct error *err);
/* Leaves one as an artifact. The task has already failed, so a failure here is only noted. */
void checkpoint_leave(struct work *work, const struct steps *steps);
