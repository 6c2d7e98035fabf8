/* The operator's decision on a run. Each gives the run's record, which the caller frees.
 * Repeating a decision changes nothing, and sets `repeated`. */
#pragma once

#include "runner/store/store.h"

struct decision {
    const char *actor;
    const char *decided_by; /* the rule, if no person decided */
    /* For a landing. Where one is NULL, an earlier landing's stands, or else the default. */
    const char *branch;
    const char *message;
    const char *author;
    bool detached; /* only the commit is made, for a push to the upstream */
    bool force;
    bool repeated;
};

/* Lands the run's tree on a branch, skep/ID by default. */
cJSON *approval_grant(const struct store *store, const char *id, struct decision *decision,
                      struct error *err);
cJSON *approval_deny(const struct store *store, const char *id, struct decision *decision,
                     struct error *err);

/* Finishes or forgets each landing that was interrupted. */
int approval_recover(const struct store *store, struct error *err);

/* publish.c: pushes a landed run's commit. A failure leaves the approval as it is. With a `remote`
 * of NULL it goes to the repository's upstream, where it may move any branch forward. */
cJSON *approval_publish(const struct store *store, const cJSON *landed, const char *remote,
                        const char *actor, struct error *err);

/* Writes a verdict into a record, and gives the object that holds it. */
cJSON *approval_set_verdict(cJSON *record, const char *verdict, const struct decision *decision,
                            bool forced);
/* "approved", "granted", "denied", or NULL if no one has decided. */
const char *approval_verdict(const cJSON *record);
