/* The agent programs that we know: how each is started, and how its output is read. */
#pragma once

#include "workers/agents/activity.h"

/* What a skill dictates, where an adapter would choose. Borrows its members. */
struct script {
    const char *prompt;
    const char *tools; /* separated by commas */
    int transcript;    /* gets a copy of the program's standard output */
};

/* One run of an agent program. It owns its members. */
struct agent_session {
    struct activity activity;
    const struct script *script; /* borrowed; NULL for an adapter */
    struct strings argv;         /* the command, to which the agent's own arguments are added */
    struct strings settings;     /* NAME=VALUE */
    char *prompt;                /* arrives on standard input */
    void *state;                 /* the agent's own: made by `prepare`, and freed by `tidy` */
};

struct agent {
    const char *name;             /* as in the workers' registry */
    const char *const *arguments; /* NULL-terminated, as is the next */
    const char *const *settings;
    /* Adds what depends on the task. */
    int (*prepare)(struct agent_session *session, struct error *err);
    /* Without adding an argument, points it at the broker and the model. */
    int (*connect)(struct strings *settings, struct error *err);
    /* One of these is given each line of standard output: as a JSON object, or as it is. */
    void (*read_event)(struct activity *activity, const cJSON *event);
    void (*read_line)(struct agent_session *session, const char *line);
    /* Runs last, even if `prepare` failed; may be NULL. */
    void (*tidy)(struct agent_session *session);
};

extern const struct agent claude_agent, codex_agent, aider_agent;

/* NULL for a worker whose program we know nothing about. */
const struct agent *agent_named(const char *name);

/* Has the agent do the task, and takes its last message for the summary. */
int agent_run(const struct agent *agent, const struct strings *command, const struct script *script,
              struct work *work, struct error *err);

/* For a command line that is the operator's own: appends the NAME=VALUE that it runs with. */
int agent_connect(const struct agent *agent, struct strings *settings, struct error *err);

/* For `prepare`: adds an option and its value, unless that is NULL. */
void session_option(struct agent_session *session, const char *option, const char *value);
