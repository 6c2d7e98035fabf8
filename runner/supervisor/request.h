/* A request for one run: what every way into the pipeline builds. It borrows its pointers, and owns
 * its lists. */
#pragma once

#include <stdio.h>

#include "common/contract/task.h"
#include "runner/store/templates.h"
#include "sandbox/job.h"

#define VERIFY_TIMEOUT_DEFAULT_MS ((int64_t)900 * 1000)

/* An approval that resumes a pending run. */
struct resumption {
    const char *actor;
    bool remember;
    const char *template; /* that the first run of the chain used, or NULL */
    const cJSON *setup;   /* if only the patch's set-up waited: what its run held back */

    struct allowance granted;    /* by this approval and those before it in the chain */
    struct allowance remembered; /* the part of that to keep if the run succeeds */
};

struct run;

/* What a way into the pipeline other than `skep run` adds to it. Each member may be left zero. */
struct extension {
    const char *task_id;               /* one that the caller has already handed out */
    const char *name;                  /* the caller's own, unique id for the run: see runs_name */
    const char *renames;               /* the run that has that name now, or NULL */
    const cJSON *adopted;              /* like a resumption's `setup`, but it approves nothing */
    const cJSON *record;               /* an object whose members the record gains */
    const struct strings *environment; /* NAME=VALUE, for the worker */
    bool own_worker;                   /* it may name a worker that is marked as internal */
    bool any_url;                      /* the repository may be a URL that is not registered */
    bool change_optional;              /* a run that changes nothing still completes */
    bool no_patch;                     /* nothing is captured, whatever the caste */
    bool read_only; /* the worker can write only its bookkeeping in the workspace */

    /* Each may run stages, and may end the run. The first may replace the task's instructions, and
     * the second comes after capture and before re-verification. */
    void (*before_worker)(struct run *run, void *context);
    void (*after_worker)(struct run *run, void *context);
    void (*describe_worker)(const struct run *run, struct job *job, void *context);
    void *context;
};

struct request {
    const char *repo;
    const char *instructions; /* UTF-8 */
    /* Each of these may be NULL. */
    const char *caste;
    const char *ref;
    const char *diff_base;  /* the branch that `ref` is proposed for */
    const char *review_of;  /* the id of a run whose change is to be reviewed */
    const char *advisories; /* a path */
    const char *inbox;      /* a path */
    const char *verify;     /* in place of the project's pin; "" for none */
    const char *worker;
    const char *worker_command;
    const char *adapter_command; /* in place of the adapter's variable */
    const char *execution_mode;
    const char *broker; /* a kind of provider */
    const char *model;
    const char *planning_protocol;

    struct grants grants;
    struct strings shell_allow;
    bool minimal;         /* none of the project's grants, and no command without approval */
    const char *template; /* a name, or NULL */
    bool no_template;
    /* Picks one of the templates that match, or none. If this is NULL, they are only mentioned. */
    const struct template *(*choose_template)(const struct templates *matches);

    struct budget budget;
    int64_t verify_timeout_ms; /* 0 for the project's */
    struct strings artifacts;  /* patterns */
    bool fail_on_risk;
    bool no_ask;
    bool auto_approve;
    FILE *progress; /* NULL for silence */

    const cJSON *earlier; /* the record of a run whose edits this one starts from, or NULL */
    const cJSON *earlier_allowance; /* what that run had from its flags and template */
    struct strings earlier_carry;   /* what it carried, from the top */
    bool earlier_worker;            /* the worker is that run's too */
    const struct resumption *resumption;
    struct extension extension;
};

void request_free(struct request *request);

/* resume.c: makes a request start from an earlier run's edits, and fills in what it leaves out
 * from how that run was set up. It borrows from both. */
void request_inherit(struct request *request, const cJSON *earlier, const cJSON *saved);

/* Runs a request to its end, and gives the record, which the caller frees. A run that fails has a
 * record like any other: NULL means that none was started, or that its end could not be stored. */
cJSON *pipeline_run(const struct store *store, const struct request *request, struct error *err);

/* resume.c: grants what a pending run waits for, and runs it on. Gives the new run's record.
 * `task_id` is the new run's, or NULL for a fresh one. */
cJSON *pipeline_resume(const struct store *store, const cJSON *pending, const char *task_id,
                       const char *actor, bool remember, FILE *progress, struct error *err);
