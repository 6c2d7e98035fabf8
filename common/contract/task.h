/* The task that a supervisor hands to a worker. The struct owns its members. */
#pragma once

#include "common/contract/contract.h"

#define TASK_INSTRUCTIONS_LIMIT (16 * MIB)

struct budget {
    int64_t wall_clock_seconds;
    int64_t max_iterations;
    int64_t max_actions;
    int64_t max_provider_calls;
};

struct task {
    char *task_id;
    char *trace_id;
    char *worker_kind;
    char *workspace;
    char *working_directory; /* where commands run, from the workspace; NULL for its top */
    char *instructions;
    char *verify_command;    /* the pin; NULL for none */
    char *planning_protocol; /* "plan" or "react"; NULL for the worker's choice */
    struct strings memory;   /* the content of each item: context, never authority */
    cJSON *memory_items;     /* those items whole, as the supervisor writes them; NULL for none */
    struct strings env_allowlist;
    struct strings network;
    struct budget budget;

    /* Each command is an argv, held as words_join spells it. */
    bool shell_limited;             /* the allow-list is present, even if it is empty */
    struct strings shell_allowlist; /* prefixes */

    /* Only for a run that resumes another. */
    char *resume_of;
    cJSON *approval_verdict;
    struct strings approved_commands; /* whole commands */
    struct strings approved_hosts;
    cJSON *resume_checkpoint;
};

#define RESUME_CHECKPOINT ARTIFACTS_DIRECTORY "/resume-checkpoint.json"

/* Between such commands and the contract's lists of argv lists. */
cJSON *commands_to_json(const struct strings *commands);
void commands_from_json(const cJSON *list, struct strings *commands);

cJSON *task_to_json(const struct task *task);
/* The ids and the workspace are filled in even on failure, if they are there: a worker needs them
 * to report that it rejects the task. */
int task_from_json(const cJSON *json, struct task *task, struct error *err);
void task_free(struct task *task);

/* Where the task's events go, relative to the workspace. The caller frees it. */
char *task_events_path(const struct task *task);

/* A new object with the version and ids that open every event and result. */
cJSON *task_message(const struct task *task);
/* Checks those three fields in what a worker sent. */
int task_check_message(const struct task *task, const cJSON *message, struct error *err);
