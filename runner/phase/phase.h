/* A phase: one skill run on one commit, its change pushed, and its telemetry kept. */
#pragma once

#include "runner/supervisor/plan/request.h"

/* Borrows its pointers. */
struct phase {
    const struct settings *settings;
    const char *repo;
    const char *start; /* the commit */
    const char *skill;
    const char *branch;
    const struct buffer *input; /* UTF-8 */
    const char *actor;
    /* Each of these may be NULL. */
    FILE *progress;
    bool progress_leaves; /* as in a request */
    const char *run_id;
    const char *skill_version;
    const char *bucket;
    const char *telemetry_directory;
    bool allow_risk;
    bool restarts; /* an agent that was interrupted may start again, from nothing */
};

/* Does whatever is left to do of the phase with that id, and gives what the command prints, for the
 * caller to free. It has an "error" if the phase failed, and then "retryable" says whether running
 * it again could help. NULL means that nothing was started. */
cJSON *phase_run(const struct store *store, const struct phase *given, struct error *err);
