/* A spawn whose run id has been used: an orchestrator's retry, which must not run the agent again.
 */
#pragma once

#include "runner/agent/spawn.h"

/* Waits for the run that has the spawn's `run_id` to end. Gives 1 and its record, which the caller
 * frees; 0 if there is no such run; or -1. A run with other roles or labels is a usage error. */
int earlier_await(const struct store *store, const struct agent_spawn *spawn, cJSON **record,
                  struct error *err);
