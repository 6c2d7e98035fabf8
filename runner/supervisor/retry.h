/* Runs under a caller's own id, such as a spawn's --run-id or a Temporal activity's. Repeating the
 * call finds the run that has the name, so that finished work is never done twice. */
#pragma once

#include "runner/supervisor/pipeline.h"

/* It owns its lock and its record. Start from RETRY_NONE. */
struct retry {
    const struct store *store;
    const char *name;
    int lock;
    struct record *last; /* the run that has the name, which has ended; or NULL */
};

#define RETRY_NONE ((struct retry){.lock = -1})
#define auto_retry cleanup(retry_close)

/* Waits for any other process that works under the name, and keeps later ones out. */
int retry_open(struct retry *retry, const struct store *store, const char *name, FILE *progress,
               struct error *err);
/* Whether there is no run yet, or only one that was interrupted. */
bool retry_is_due(const struct retry *retry);
/* Starts a run that takes over the name, as pipeline_run does. If the name was that of a run that
 * has been removed, the error's number is EEXIST. */
struct record *retry_run(const struct retry *retry, struct request *request, struct error *err);
void retry_close(struct retry *retry);
