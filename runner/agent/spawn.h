/* Spawning an agent for an orchestrator: the policy check, then a run like any other. */
#pragma once

#include "runner/supervisor/plan/request.h"

/* It borrows its pointers. */
struct agent_spawn {
    const char *caller_role, *target_role;
    const char *task_id, *workspace_id, *project_id; /* the caller's labels */
    /* Each of these may be NULL. */
    const char *adapter;
    const char *handoff; /* UTF-8 */
    const char *run_id;
    bool restarts; /* a run with that id that was interrupted is replaced by a new one */

    const char *repo; /* NULL to work in an empty directory, and capture nothing */
    const struct settings *settings;
    bool progress_leaves; /* as in a request */
    FILE *progress;
};

/* Runs it to its end, and gives the result, which the caller frees. If its `run_id` has been
 * spawned before, nothing starts, and the result is that run's. NULL means that there is no run;
 * the error is then a usage error if the spawn was at fault, with a `number` of EPERM if the policy
 * denies it and of EEXIST if its `run_id` is that of other work, or of a run that has been removed.
 */
cJSON *spawn_run(const struct store *store, const struct agent_spawn *spawn, struct error *err);
