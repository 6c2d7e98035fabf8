/* The state directory and its database. The struct owns its members.
 *
 *   skep.db     runs, projects, templates, the ledger, memory and the queue
 *   runs/ID/    a run's evidence, and the objects of its change
 *   work/ID/    its workspaces, while it is going
 *   landings/   what an approval is about to do to a repository, until it is recorded
 *   mirrors/    copies of repositories that are named by URL, with the branches landed there
 *   cache/      snapshots */
#pragma once

#include <sqlite3.h>

#include "common/json.h"

/* In SQL, whether a run waits for a decision. A released migration has an index with this text. */
#define RUNS_AWAITING                                                                              \
    "(state = 'pending_approval' OR (state = 'completed' AND json_valid(record) AND "              \
    "json_extract(record, '$.tree') NOT NULL AND json_extract(record, '$.approval') IS NULL))"

struct store {
    char *path;
    sqlite3 *database;
};

/* Creates and migrates it as needed. `path` is NULL for the user's own. */
int store_open(struct store *store, const char *path, struct error *err);
void store_close(struct store *store);

/* A transaction for the operator's decisions: it shuts out other writers, and is on disk once it
 * is committed. Closing the store rolls back one that is left open. */
int store_begin(const struct store *store, struct error *err);
int store_commit(const struct store *store, struct error *err);
/* Does nothing if none is open. */
void store_roll_back(const struct store *store);

/* Runs one statement with the NULL-terminated `values` bound in order. If `rows` is not NULL, the
 * first column of each row is JSON, and is appended to that list. */
int store_query(const struct store *store, const char *sql, const char *const *values, cJSON *rows,
                struct error *err);

#define VALUES(...) ((const char *const[]){__VA_ARGS__, NULL})
