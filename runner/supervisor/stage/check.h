/* A check: a stage that judges a tree, in a new sandbox that holds nothing of the worker's. */
#pragma once

#include "policy/verdict.h"
#include "runner/supervisor/stage/stage.h"

/* Runs commands for the shell on the site's tree. The first that fails ends it. */
struct check_result check_run(struct site *site, const struct strings *commands);

/* The part of its job that is a check's own. */
void check_describe(const struct plan *plan, const struct strings *commands, struct job *job);
