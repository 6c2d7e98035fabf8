/* The operator's decision on a run. Each gives the run's record, which the caller frees.
 * Repeating a decision changes nothing, and sets `repeated`. */
#pragma once

#include "runner/store/store.h"

struct decision {
    const char *actor;
    bool force;
    bool repeated;
};

/* Lands the run's tree on skep/ID. */
cJSON *approval_grant(const struct store *store, const char *id, struct decision *decision,
                      struct error *err);
cJSON *approval_deny(const struct store *store, const char *id, struct decision *decision,
                     struct error *err);

/* "approved", "denied", or NULL if no one has decided. */
const char *approval_verdict(const cJSON *record);
