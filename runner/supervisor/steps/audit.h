/* The supervisor's part of an audit: the advisories, and the stages that regenerate lock files. */
#pragma once

#include "runner/supervisor/stage/site.h"

/* In place of the set-up, which it includes where that is needed. */
void audit_prepare(struct site *site);
/* Shows a job the advisories, if the run has any. */
void audit_attach(const struct plan *plan, struct job *job);
