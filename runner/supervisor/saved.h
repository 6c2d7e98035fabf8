/* request.json: what a later run needs in order to resume, continue or recheck this one. */
#pragma once

#include "runner/supervisor/plan/plan.h"
#include "runner/supervisor/stage/evidence.h"

int saved_write(struct evidence *evidence, const struct plan *plan, struct error *err);

/* Makes a request start from an earlier run's edits, and fills in what it leaves out from how that
 * run was set up. It then borrows from `earlier`. `task` gets that run's. */
int saved_load(struct request *request, enum source_kind kind, const struct record *earlier,
               struct task *task, struct error *err);
