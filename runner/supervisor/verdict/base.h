/* The check of the base. It is run once for a tree, a pin and a layer, and then cached. */
#pragma once

#include "runner/supervisor/verdict/trial.h"

/* Start from BASE_CHECK_NONE, and do not move it. It owns its members. */
struct base_check {
    bool begun;
    int entry; /* in the cache; -1 if it has none */
    struct check_result cached;
    struct trial trial; /* open only if the cache had no result at the start */
};

#define BASE_CHECK_NONE ((struct base_check){.entry = -1, .trial = TRIAL_NONE})

/* Unless it has begun: finds the result in the cache, or starts the check in the background. */
void base_check_begin(struct base_check *base, struct site *site);
/* Waits for the result, which the caller frees. Call it once. */
struct check_result base_check_finish(struct base_check *base, struct site *site);
/* Takes its result out of the cache, for one that a second run did not bear out. */
void base_check_forget(const struct base_check *base);
/* Ends a check whose result no one needs. */
void base_check_close(struct base_check *base);
