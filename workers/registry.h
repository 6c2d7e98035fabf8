/* The coding caste's workers. An agent program is one row here and one file in agents/.
 * It is plain data, so that the trusted side can link it without any worker code. */
#pragma once

#include <stdbool.h>

#define DEFAULT_WORKER "local"
#define ANY_API "any"

struct worker {
    const char *name;
    const char *summary;
    const char *alias;    /* a --worker-cmd that means this worker; may be NULL */
    const char *program;  /* the one of ours that runs it; NULL for its caste's */
    const char *api;      /* the kind of provider that it calls, ANY_API, or NULL for none */
    bool limits_commands; /* it can be held to a shell allow-list */
    bool internal;        /* it serves `agent spawn` or `phase run`, and --worker cannot name it */
    bool spawned;         /* it is an adapter of `agent spawn` */

    /* An adapter has these. How an agent program is then run is in agents/. */
    const char *command_variable; /* the environment variable that holds its command */
    const char *default_command;  /* NULL if the variable is required */
    const char *install;          /* a command that installs the default one */
};

/* Ends with a zeroed row. */
extern const struct worker workers[];

const struct worker *worker_named(const char *name);
const struct worker *worker_with_alias(const char *command);
