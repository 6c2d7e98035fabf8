/* What a model is told before it decides: the repository as it is now, the rules and the task. */
#pragma once

#include "workers/kit/work.h"

/* Appends it. `clues` is more text that may name the files that matter. */
int briefing_write(const struct work *work, const char *clues, struct buffer *out,
                   struct error *err);

/* Appends only the part that an approval changes: what commands may do. */
void briefing_add_permissions(const struct task *task, struct buffer *out);
