/* The code behind each caste that skep-worker runs. work.h says what such a function returns. */
#pragma once

#include "workers/kit/work.h"

int coding_perform(struct work *work, struct error *err);
int script_perform(struct work *work, struct error *err);
int verifier_perform(struct work *work, struct error *err);

struct performer {
    const char *caste;
    int (*perform)(struct work *work, struct error *err);
};

/* Apart from the registry, which must link without this code. Ends with a zeroed row. */
extern const struct performer performers[];

/* Hands the task to its caste. */
int caste_perform(struct work *work, struct error *err);
