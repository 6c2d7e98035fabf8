/* What a snapshot depends on beside its commit: questions about the host, each with the answer
 * that it had. Ask before looking at the thing itself, so that no change falls in between. */
#pragma once

#include "runner/workspace/repository.h"

enum question {
    ASK_WORKTREE = 'w',   /* which worktree the run starts from */
    ASK_EXISTS = 'e',     /* whether a path exists */
    ASK_STAMP = 's',      /* its inode, size and time */
    ASK_LFS_STORE = 'l',  /* where a git directory keeps its LFS objects */
    ASK_SUBMODULES = 'm', /* which submodules it has initialised, one a line */
};

/* Owns `items`: a question, its answer, and so on. */
struct watch {
    const struct repository *repository;
    struct strings items;
};

/* The answer lives as long as the watch keeps the question. */
const char *watch_ask(struct watch *watch, enum question question, const char *subject);
/* ASK_STAMP, of a name in a directory. */
void watch_stamp(struct watch *watch, const char *directory, const char *name);
/* Forgets all but the first `count` items. */
void watch_truncate(struct watch *watch, size_t count);
/* Asks everything again, and appends each answer that has changed. */
void watch_changes(const struct watch *watch, struct buffer *changes);
void watch_free(struct watch *watch);
