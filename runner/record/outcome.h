/* How a run ends. Steps only add findings to the record. outcome_decide then works out the state,
 * the reason and the summary from the whole of it. */
#pragma once

#include "policy/settings.h"
#include "runner/record/record.h"

/* A finding with the state that its reason gives. REASON_NONE says that all is well so far. */
PRINTF(3, 4) void outcome_find(struct record *record, enum reason reason, const char *pattern, ...);
/* The same for an error, which it clears. */
void outcome_find_error(struct record *record, enum reason reason, struct error *err);
void outcome_find_cancelled(struct record *record);
/* What a worker's valid result says. */
void outcome_find_reported(struct record *record, enum state state, const char *summary);

/* The finding that stands so far: the first fault, else the latest. NULL if there is none. */
const struct finding *outcome_standing(const struct record *record);
/* The state that the findings and a spent budget give; STATE_RUNNING if they give none. */
enum state outcome_so_far(const struct record *record);

/* It owns its members. */
struct run_outcome {
    enum state state;
    enum reason reason;
    char *summary;
    struct strings notes;    /* what else went wrong */
    struct strings accepted; /* what could have stopped it, and --accept names */
};

/* Changes nothing, so a step may ask how the run would end. */
struct run_outcome outcome_decide(const struct record *record, const struct settings *settings);
void outcome_free(struct run_outcome *outcome);
/* Writes that into the record, with what the run waits for and the time. */
void outcome_conclude(struct record *record, const struct settings *settings);

/* For a stored record, whose run ends by no step of its own. A `summary` of NULL keeps its own. */
void outcome_overrule(struct record *record, enum reason reason, const char *summary);
/* For one that waited to land, once a person has accepted its tests. */
void outcome_accept(struct record *record);
void outcome_supersede(struct record *record, const char *resumed_as);
