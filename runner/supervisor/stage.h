/* A stage: one sandbox of a run, the worker's or verification's, watched from start to end.
 * It keeps the output, obeys cancellation, and puts denials, usage and policy in the record. */
#pragma once

#include "runner/supervisor/run.h"

/* How much output is kept, and how much ends the job. */
#define OUTPUT_LIMIT (64 * MIB)
#define OUTPUT_CEILING (2 * GIB)

struct stage {
    const char *name; /* its key in the policy */
    const char *log;  /* its file in the evidence */
    /* Adds the command and its environment to a job that already has the run's paths. */
    void (*describe)(void *context, struct job *job);
    /* Called often while the job runs; returning false ends the job. May be NULL. */
    bool (*watch)(void *context);
    void *context;
    const char *offline; /* why no network could be granted to it; NULL if one could */
    char *last_line;     /* set to the end of the output; the caller frees it */
};

/* Makes `workspace`, showing the run's tree, and runs the job in it. Where an overlay is refused,
 * it and the rest of the run use a plain directory. Gives the report, which the caller frees. */
cJSON *stage_run(struct run *run, struct stage *stage, struct workspace *workspace,
                 struct error *err);
