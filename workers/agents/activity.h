/* What an agent says that it does, turned into contract events as it says it.
 * The struct owns its members, and borrows the work. */
#pragma once

#include "workers/kit/work.h"

/* A tool call that has begun. */
struct call {
    char *id;
    char *command; /* it has this or the next */
    char *path;
    bool listed;
    int64_t start_ms;
};

struct activity {
    struct work *work;
    struct {
        struct call *items;
        size_t count;
    } calls;
    size_t edits;
    char *message;          /* its latest, or NULL */
    char *failure;          /* why it gave up, or NULL */
    struct strings refused; /* shell commands that the allow-list kept it from running */
};

/* Writes a line of progress to standard output. */
void activity_show(const char *text);
/* Shows a message, and keeps it as the latest. */
void activity_message(struct activity *activity, const char *text);
/* Keeps the provider's own words, if `text` wraps them in JSON. */
void activity_failure(struct activity *activity, const char *text);

void activity_begin_command(struct activity *activity, const char *id, const char *command);
void activity_begin_edit(struct activity *activity, const char *id, const char *path);
/* NULL if there is none. It is valid until a call begins or ends. */
struct call *activity_call(const struct activity *activity, const char *id);
void activity_end_command(struct activity *activity, struct call *call, int status,
                          const char *output);
void activity_drop_call(struct activity *activity, struct call *call);

/* `change` is "created", "modified" or "deleted". A path outside the workspace is passed over. */
void activity_edit(struct activity *activity, const char *path, const char *change);

void agent_activity_free(struct activity *activity);
