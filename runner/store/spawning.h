/* What `skep agent` keeps: the policy, and the operator's own adapters. The caller frees the JSON.
 */
#pragma once

#include "runner/store/store.h"

/* The rules, as in policy/roles.h: the default ones until others are saved. */
cJSON *spawning_policy(const struct store *store, struct error *err);
/* NULL goes back to the default. */
int spawning_save_policy(const struct store *store, const cJSON *rules, struct error *err);

/* A list of {name, command, broker}, by name. */
cJSON *spawning_adapters(const struct store *store, struct error *err);
/* Replaces any of the same name. */
int spawning_save_adapter(const struct store *store, const cJSON *adapter, struct error *err);
int spawning_remove_adapter(const struct store *store, const char *name, struct error *err);
