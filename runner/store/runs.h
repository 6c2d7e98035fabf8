/* Runs in the store. A record is the JSON that `skep review --json` prints; the caller frees it. */
#pragma once

#include "common/contract/contract.h"
#include "runner/store/store.h"

int runs_save(const struct store *store, const cJSON *record, struct error *err);

/* `id` may be any unique prefix or suffix. */
cJSON *runs_find(const struct store *store, const char *id, struct error *err);

/* Newest first. A `limit` of 0 gives all. */
cJSON *runs_list(const struct store *store, int64_t limit, struct error *err);

/* Forgets a run, with its evidence. */
int runs_delete(const struct store *store, const char *id, struct error *err);

/* Ends each run whose supervisor died, so that none stays `running`. Gives their number. */
int runs_reap(const struct store *store, struct error *err);

/* Removes working folders that no supervisor holds, and gives their number. */
int runs_sweep_work(const struct store *store, struct error *err);

enum state record_state(const cJSON *record);

/* The caller frees these. */
char *runs_evidence_path(const struct store *store, const char *id);
char *runs_work_path(const struct store *store, const char *id);

/* A run's supervisor holds a FIFO open for as long as it lives. That shows that it is alive, and
 * carries a request to cancel, with no process id that could have been reused.
 * Makes the working folder, and gives the FIFO, which is readable after such a request. */
int runs_claim(const struct store *store, const char *id, struct error *err);
bool runs_is_alive(const struct store *store, const char *id);
void runs_request_cancel(const struct store *store, const char *id);
