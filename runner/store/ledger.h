/* The ledger: who decided what, for which repository, and how it ended. The database refuses to
 * change or delete an entry, and `skep gc` leaves them all. */
#pragma once

#include "runner/store/store.h"

/* A new entry about a run, for the caller to add to and free. */
cJSON *ledger_entry(const char *event, const cJSON *record, const char *actor);
int ledger_append(const struct store *store, const cJSON *entry, struct error *err);

/* Notes how a run ended, if an approval started it. */
int ledger_append_ending(const struct store *store, const cJSON *record, struct error *err);

/* The decisions, oldest first, each with an `outcome`. `repository` may be NULL for all. If it is
 * not, only those in or under `subdirectory` are given. */
cJSON *ledger_list(const struct store *store, const char *repository, const char *subdirectory,
                   struct error *err);
/* The same, newest first from before a `position`, which each gains. `repo` is a run's, or NULL. */
cJSON *ledger_page(const struct store *store, const char *repo, int64_t before, int64_t limit,
                   struct error *err);
