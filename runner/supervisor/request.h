/* A request for one run: what every way into the pipeline builds. It borrows its strings, and owns
 * its grants. */
#pragma once

#include <stdio.h>

#include "common/contract/task.h"
#include "runner/store/store.h"
#include "sandbox/job.h"

#define VERIFY_TIMEOUT_DEFAULT_MS ((int64_t)900 * 1000)

struct request {
    const char *repo;
    const char *instructions; /* UTF-8 */
    /* Each of these may be NULL. */
    const char *caste;
    const char *ref;
    const char *verify; /* in place of the project's pin; "" for none */
    const char *worker;
    const char *worker_command;
    const char *execution_mode;

    struct grants grants;
    struct budget budget;
    int64_t verify_timeout_ms; /* 0 for the project's */
    FILE *progress;            /* NULL for silence */
};

/* Runs a request to its end, and gives the record, which the caller frees. A run that fails has a
 * record like any other: NULL means that none was started, or that its end could not be stored. */
cJSON *pipeline_run(const struct store *store, const struct request *request, struct error *err);
