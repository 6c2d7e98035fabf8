/* What a model may choose in one turn of the react protocol: a step, a look, or to finish.
 * A reply holds one action. */
#pragma once

#include "workers/planner/grammar.h"
#include "workers/planner/planning.h"

#define ACTIONS_IN_WORDS                                                                           \
    "{\"op\": \"read\", \"path\": \"dir/file\", \"line\": 1}\n"                                    \
    "{\"op\": \"search\", \"text\": \"plain text to find in files and their names\"}\n"            \
    "{\"op\": \"finish\", \"summary\": \"one line on the change\"}\n" STEPS_IN_WORDS

enum effect {
    EFFECT_OBSERVED,
    EFFECT_COMMAND_FAILED,
    EFFECT_UNVERIFIED,
    EFFECT_VERIFIED,
};

/* A new schema for a reply. */
cJSON *action_schema(void);
int action_check(cJSON *reply, struct error *err);
/* The summary of an action that finishes; otherwise NULL. */
const char *action_summary(const cJSON *reply);

/* Carries out an action that action_check accepts, and says in `report` what came of it.
 * Gives its effect, or -1 if the budget or the allow-list stops it. */
int action_perform(struct planning *planning, const cJSON *reply, struct buffer *report,
                   struct error *err);
