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

struct account {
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
void account_show(const char *text);
/* Shows a message, and keeps it as the latest. */
void account_message(struct account *account, const char *text);
/* Keeps the provider's own words, if `text` wraps them in JSON. */
void account_failure(struct account *account, const char *text);

void account_begin_command(struct account *account, const char *id, const char *command);
void account_begin_edit(struct account *account, const char *id, const char *path);
/* NULL if there is none. It is valid until a call begins or ends. */
struct call *account_call(const struct account *account, const char *id);
void account_end_command(struct account *account, struct call *call, int status,
                         const char *output);
void account_drop_call(struct account *account, struct call *call);

/* `change` is "created", "modified" or "deleted". A path outside the workspace is passed over. */
void account_edit(struct account *account, const char *path, const char *change);

void account_free(struct account *account);
