/* Set-up: the project's command that installs dependencies, run once for each key. */
#pragma once

#include "runner/supervisor/stage/stage.h"

/* choose.c: each gives the site the layer for a tree; or adds a finding, and returns false.
 * `replay` is held back for the run that resumes this one, if the set-up has to wait. */
bool setup_for_base(struct site *site);
bool setup_for_patch(struct site *site, const struct strings *replay);

/* advice.c: after a failed pin, notes the dependencies that only the checkout has. */
void setup_advise(struct site *site);

/* build.c: the set-up sandbox, for any of the project's commands; and running one, which fails if
 * the command does. */
void setup_describe(const struct plan *plan, const char *command, bool network, struct job *job);
int setup_run(struct site *site, struct stage *stage, struct workspace *workspace,
              struct error *err);
