/* The steps of a spawned agent's run: its labels on the way in, and its reply on the way out. */
#pragma once

#include "runner/supervisor/steps/worker.h"

void spawn_brief(struct site *site, const struct spawn_brief *spawn, struct briefing *briefing);
/* `result` may be NULL. */
void spawn_hear(struct site *site, const struct worker_result *result);
