/* Landings in progress. A repository and the store cannot change in one step, so a note of what is
 * intended goes to disk first, inside the store's transaction, and stays until that is committed.
 * Whoever finds a note while holding a transaction therefore knows that no landing is using it. */
#pragma once

#include "runner/store/store.h"

/* Gives the note's name, which the caller frees. */
char *intents_write(const struct store *store, const cJSON *intent, struct error *err);
void intents_list(const struct store *store, struct strings *names);
/* NULL if it is gone, or was never finished. The caller frees it. */
cJSON *intents_read(const struct store *store, const char *name);
void intents_remove(const struct store *store, const char *name);
