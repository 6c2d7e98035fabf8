/* The queue of runs that a server has accepted. Such a run has a record from the start, in the
 * state "queued", which its supervisor replaces. Its entry stays until it has ended. */
#pragma once

#include "runner/record/record.h"
#include "runner/store/store.h"

/* Call within a transaction. `body` is what the server needs to start the run. */
int queue_add(const struct store *store, const struct record *record, const cJSON *body,
              struct error *err);

/* A retry of a submission finds its run by its key, for as long as that run is kept. */
int queue_note_key(const struct store *store, const char *key, const char *fingerprint,
                   const char *id, struct error *err);

/* Each of these gives 1 and an object for the caller to free, 0 if there is none, or -1. */
/* {id, fingerprint} */
int queue_find_key(const struct store *store, const char *key, cJSON **found, struct error *err);
/* {position, id}: the oldest entry after a position. Positions start at 1, and are never reused. */
int queue_next(const struct store *store, int64_t after, cJSON **found, struct error *err);
/* {id}: the entry that resumes a pending run. */
int queue_find_resumption(const struct store *store, const char *pending, cJSON **found,
                          struct error *err);
/* An entry's body, if its run is still queued. */
int queue_read(const struct store *store, const char *id, cJSON **found, struct error *err);

/* How many runs are queued. */
int64_t queue_length(const struct store *store, struct error *err);

/* Whoever starts, runs or withdraws an entry holds it, until every copy of this descriptor is
 * closed. So a job that outlives its server is never started twice. If another process holds it,
 * the error's number is EAGAIN. */
int queue_hold(const struct store *store, int64_t position, struct error *err);
/* The position that the server itself holds. */
#define QUEUE_SERVER 0

/* Each is for the entry's holder. The second also ends the run as failed, if it is still queued. */
int queue_remove(const struct store *store, const char *id, struct error *err);
int queue_abandon(const struct store *store, const char *id, enum reason reason,
                  const char *summary, struct error *err);
int queue_abandon_cancelled(const struct store *store, const char *id, struct error *err);

/* Cancels a run that has not started. Gives 0 if it has no entry, or another process holds that. */
int queue_withdraw(const struct store *store, const char *id, struct error *err);

/* Waits until a run is no longer queued. */
int queue_await_start(const struct store *store, const char *id, struct error *err);
