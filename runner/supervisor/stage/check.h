/* A check: a stage that judges a tree, in a new sandbox that holds nothing of the worker's. */
#pragma once

#include "runner/supervisor/stage/stage.h"

/* It borrows its pointers. */
struct check {
    const char *name, *log;         /* as in a stage */
    const struct strings *commands; /* for the shell; the first that fails ends it */
};

/* Runs it on the site's tree. Unless it passes, `why` says why. */
enum outcome check_run(struct site *site, const struct check *check, struct error *why);
