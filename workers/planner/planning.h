/* What both planning protocols do, within the budgets: ask, act and verify.
 * The struct owns its members, and borrows the work.
 *
 * A step or a verification that fails is a setback, not an error: the model hears of it and tries
 * again. The functions that can meet one return false, and describe it in `report`. */
#pragma once

#include "workers/baseline.h"
#include "workers/local/steps.h"
#include "workers/provider/structured.h"

struct planning {
    struct work *work;
    struct provider provider;
    struct baseline baseline;
    int64_t iterations_left;
    int64_t actions_left;
    char *setback; /* the latest, in a line for the operator; may be NULL */
};

int planning_begin(struct planning *planning, struct work *work, struct error *err);
void planning_free(struct planning *planning);

/* Spends an iteration on a reply that `check` accepts. The caller frees it. */
cJSON *planning_ask(struct planning *planning, const struct prompt *prompt, reply_check *check,
                    struct error *err);

/* Fails unless the budget has this many actions left. */
int planning_afford(const struct planning *planning, size_t actions, struct error *err);
/* Fails unless the steps that are not done fit the budget, and they and `verify` may run. */
int planning_permit(struct planning *planning, const struct steps *steps,
                    const struct strings *verify, struct error *err);

bool planning_perform(struct planning *planning, struct steps *steps, struct buffer *report);
/* Verifies with the pin, or else with `verify`, which may be empty. `summary` may be NULL. */
bool planning_verify(struct planning *planning, const struct strings *verify, const char *summary,
                     struct buffer *report);

/* The error for a model that sees no way forward. `reason` may be NULL. */
int planning_give_up(const char *reason, struct error *err);
