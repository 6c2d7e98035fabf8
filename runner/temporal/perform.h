/* Doing an activity, in a process of its own, and what comes of it.
 *
 * An outcome is {"result": VALUE} or {"failure": {"type", "message", "retryable", "details"}}. It
 * also has "cancelled": true if its run was. */
#pragma once

#include "runner/bucket/bucket.h"
#include "runner/order/ceiling.h"
#include "runner/temporal/service.h"

/* What the worker's operator allows. It owns its lists. */
struct worker_options {
    struct settings ceiling;
    struct strings branches; /* patterns for what a phase may push; if none, all but the default */
    struct strings adapters; /* that a spawn may choose */
    bool allow_risk;
    const char *bucket; /* may be NULL */
};

/* It borrows its pointers. */
struct assignment {
    const struct worker_options *allowed;
    const struct activity *activity;
    const char *worker; /* our identity */
    FILE *progress;
    /* activity_perform sets these. */
    const struct store *store;
    const struct bucket *bucket; /* may be NULL */
};

/* Gives the outcome, which the caller frees. */
cJSON *activity_perform(struct assignment assignment);

/* `details` may be NULL. */
cJSON *outcome_failure(const char *type, bool retryable, const char *message, const cJSON *details);
