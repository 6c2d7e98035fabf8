/* What the start of a run does if an approval resumes a pending one with it. */
#pragma once

#include "runner/readers/reading.h"
#include "runner/supervisor/plan/request.h"

/* Tells the worker of the approval, and gives back its checkpoint. Any other source adds nothing.
 */
int resume_fill_task(struct task *task, const struct source *source, const struct reading *reading,
                     struct error *err);
/* Within a transaction: marks the run that `record` resumes, and enters the approval in the ledger.
 */
int resume_supersede(const struct store *store, const struct record *record,
                     const struct resumption *resumption, struct error *err);
