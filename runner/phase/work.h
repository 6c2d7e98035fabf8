/* The part of a phase that is a run: the agent, its reply, capture and re-verification.
 *
 * The record's "phase" says how far that got. Its "step" is absent until the agent starts;
 * "started" from then; and "replied" once a good reply and its change are stored, by the run
 * "agent_run". */
#pragma once

#include "runner/phase/phase.h"

/* In the evidence of the agent's run, and in the telemetry, beside SKILL_RESPONSES. */
#define PHASE_PROMPT "prompt.md"
#define PHASE_THINKING "thinking.md"
#define PHASE_VALIDATION "validation.json"

/* Gives the record of the phase's run, for the caller to free: one that has ended, or else one that
 * this starts, which runs the agent only if no earlier one did. The caller holds the phase's lock.
 */
cJSON *phase_work(const struct store *store, const struct phase *phase, struct error *err);

/* That step, or NULL. */
const char *phase_step(const cJSON *record);

/* The record of the run whose evidence has the agent's work. The caller frees it. */
cJSON *phase_agent_record(const struct store *store, const cJSON *record, struct error *err);

/* Whether a run was only interrupted, at a point from which another can finish its work. */
bool phase_can_go_on(const struct phase *phase, const cJSON *record);
