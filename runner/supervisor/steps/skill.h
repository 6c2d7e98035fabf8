/* The steps of a phase's run: its prompt, and the check of the agent's reply. Each puts on disk how
 * far the agent has got, as a later attempt decides by that whether it may run. */
#pragma once

#include "runner/readers/skill.h"
#include "runner/supervisor/steps/worker.h"

/* In the evidence of the agent's run, and in the telemetry, beside SKILL_RESPONSES. */
#define PHASE_PROMPT "prompt.md"
#define PHASE_THINKING "thinking.md"
#define PHASE_VALIDATION "validation.json"

/* Fills a zeroed `skill`, and makes its prompt the task's instructions. */
void skill_brief(struct site *site, const struct store *store, const struct buffer *input,
                 struct skill *skill, struct briefing *briefing);
/* `out` is the folder that was the worker's JOB_OUT. */
void skill_hear(struct site *site, const struct store *store, const struct skill *skill,
                const char *out);
