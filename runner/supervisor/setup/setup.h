/* Set-up: the project's command that installs dependencies, run again only for a tree that it
 * could tell from the last. */
#pragma once

#include "runner/supervisor/stage/stage.h"

/* choose.c: each gives the site the layer for a tree; or adds a finding, and returns false.
 * `replay` is held back for the run that resumes this one, if the set-up has to wait. */
bool setup_for_base(struct site *site);
/* For `site->tree`, whatever that is. A layer that the site has, and that fits, is kept. */
bool setup_for_tree(struct site *site, const struct strings *replay);
/* Gives `to` the layer of `from`, which must outlive it. */
void setup_share(const struct site *from, struct site *to);

/* risk.c: flags the changed files that the command ran, to make the site's layer. */
void setup_flag_scripts(struct site *site);

/* advice.c: after a failed pin, notes the dependencies that only the checkout has. */
void setup_advise(struct site *site);

/* build.c: the set-up sandbox, for any of the project's commands; and running one, which fails if
 * the command does. */
void setup_describe(const struct plan *plan, const char *command, bool network, struct job *job);
int setup_run(struct site *site, struct stage *stage, struct workspace *workspace,
              struct error *err);
