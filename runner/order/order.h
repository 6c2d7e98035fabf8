/* An order: the JSON with which someone other than the operator asks for a run, over HTTP or
 * through Temporal. Checked against the ceiling, it becomes a ticket, which a child process runs.
 * Errors are as in ceiling.h. */
#pragma once

#include "runner/order/ceiling.h"

/* Every member that an order may have. */
extern const struct json_field order_fields[];

/* Checks an object against a table, for any kind of order. A member that the table lacks is
 * malformed, or forbidden if it is one of the operator's own, such as worker_cmd, verify or ro. */
int order_check_fields(const cJSON *order, const struct json_field *fields, struct error *err);

/* Refuses a revision that git could take for an option, a refspec, a search or the reflog. */
int order_check_revision(const char *key, const char *revision, struct error *err);

/* Gives the ticket, which the caller frees: the order with its template, the ceiling's worker and
 * its terms filled in. It writes nothing and reaches no remote. */
cJSON *order_check(const cJSON *order, const struct ceiling *ceiling, const struct store *store,
                   struct error *err);

/* The ticket that approves a pending run, and runs it on. Each host that the run waits for must be
 * the ceiling's, its project's or `approvable`. */
cJSON *order_resume(const cJSON *pending, const char *actor, const struct ceiling *ceiling,
                    const struct strings *approvable, const struct store *store, struct error *err);

struct request;
/* child.c: the request that a ticket stands for, which borrows from it. */
void order_request(const cJSON *ticket, struct request *request);

struct launch {
    const cJSON *ticket;
    const char *task_id; /* NULL for a new one */
    int output;          /* the child's standard output: best a memory_file, which never blocks */
    int held;            /* stays open to the end of the child, which may outlive the caller */
};

/* child.c: starts the child, in a process group of its own. It prints the record as JSON and exits
 * as `skep run` does. SIGTERM cancels the run, or kills the child if there is no run yet. */
pid_t order_start(const struct launch *launch, struct error *err);

/* Reads a child's output from its start, and gives the record; or NULL, with the error that kept
 * the run from starting. */
cJSON *order_outcome(int output, int exit_status, struct error *err);

/* The child's side: `skep-runner order`. */
int command_order(char *const *argv, struct error *err);
