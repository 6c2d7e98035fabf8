/* A trial: one further check of a run, on a site and a thread of its own, so that it can go on
 * beside the worker or another check. Its logs are kept in the evidence, under checks/NAME. What it
 * is denied does not count against the run. */
#pragma once

#include <pthread.h>

#include "runner/supervisor/stage/check.h"

/* Start from TRIAL_NONE, and do not move it. It borrows `parent`, and owns the rest. */
struct trial {
    struct site *parent;
    char *name;
    struct site site;
    struct inspector inspector;
    bool owns_snapshot;
    bool ready; /* if not, `result` says why */
    struct check_result result;

    /* Runs on the thread. It is trial_check unless the caller sets another. */
    void (*perform)(struct trial *trial, void *context);
    void *context;
    pthread_t thread;
    int stop, done; /* our ends of two pipes; -1 while there is no thread */
    int done_end;
};

#define TRIAL_NONE                                                                                 \
    ((struct trial){                                                                               \
        .site = SITE_NONE, .inspector = INSPECTOR_NONE, .stop = -1, .done = -1, .done_end = -1})
#define auto_trial cleanup(trial_close)

/* Each sets up its tree, on the caller's thread. `objects` has what the parent's snapshot lacks. */
void trial_open(struct trial *trial, struct site *parent, const char *name, const git_oid *tree,
                const char *objects);
void trial_open_base(struct trial *trial, struct site *parent, const char *name);

/* Runs the pin, and sets `result`. */
void trial_check(struct trial *trial, void *context);
void trial_start(struct trial *trial);
bool trial_is_running(const struct trial *trial);
/* Waits for it, unless the run is cancelled, and hands over its result and its evidence. */
struct check_result trial_finish(struct trial *trial);
/* Ends one that was not finished, and leaves nothing of it. */
void trial_close(struct trial *trial);

/* Where a trial's output is, within the evidence. The caller frees it. */
char *trial_log(const char *name);
