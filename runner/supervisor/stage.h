/* A stage: one sandbox of a run, such as the worker's, watched from start to end.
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
    bool read_only;      /* the job can write only its bookkeeping in the workspace */
    bool sets_up; /* its hosts are the project's --setup-network, which no approval adds to */
    /* NULL for a workspace that shows the run's tree, with its dependencies. */
    int (*make_workspace)(void *context, struct workspace *workspace, struct error *err);
    char *tail; /* set to the end of the output */
    char *last_line;
};

void stage_free(struct stage *stage);

/* Makes a workspace in `folder` that shows the run's tree. */
int stage_show_tree(const struct run *run, const char *folder, struct workspace *workspace,
                    struct error *err);

/* Makes and opens a folder for a job to leave files in. */
int stage_make_out(const struct run *run, const char *path, struct error *err);

/* Says why a stage's command failed, and returns -1; or returns 0 if it did not. */
int stage_failure(const struct stage *stage, const cJSON *report, struct error *why);

/* Makes `workspace`, showing the run's tree, and runs the job in it. Where an overlay is refused,
 * it and the rest of the run use a plain directory. Gives the report, which the caller frees. */
cJSON *stage_run(struct run *run, struct stage *stage, struct workspace *workspace,
                 struct error *err);
