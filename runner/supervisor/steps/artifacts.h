/* Keeping a job's files as artifacts, hashed and masked as they are copied. */
#pragma once

#include "runner/readers/worker.h"
#include "runner/supervisor/stage/evidence.h"
#include "runner/workspace/job/workspace.h"

/* From where, and to where. It borrows its pointers. */
struct keeping {
    struct record *record;
    struct evidence *evidence;
    const struct workspace *workspace;
    const struct task *task;
};

/* Those that the worker's result lists, each of which must have the hash that it gives. */
int artifacts_keep_declared(const struct keeping *keeping, const struct worker_result *result,
                            struct error *err);
/* The files that the job wrote: those that match one of `patterns`, or `all`. */
int artifacts_keep_written(const struct keeping *keeping, struct inspection *listing,
                           const struct strings *patterns, bool all, struct error *err);
/* Those of an earlier run. */
int artifacts_adopt(struct record *record, struct evidence *evidence, const struct record *earlier,
                    struct error *err);
