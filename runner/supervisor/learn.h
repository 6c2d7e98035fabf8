/* Learning from a run: a remembered approval that worked becomes a template, and a template that
 * was used notes which of its grants the run needed. */
#pragma once

#include "runner/supervisor/plan/plan.h"

/* The run has been concluded. `commands` are those that its worker ran, or NULL. A failure only
 * becomes a note. */
void learn_from_run(const struct store *store, const struct plan *plan, struct record *record,
                    const struct strings *commands);
