/* Reading a spawned agent's reply, which is part of its worker's result. */
#pragma once

#include "runner/readers/reading.h"

/* It owns its members. */
struct agent_reply {
    bool blocked;
    char *summary, *error;              /* each may be NULL */
    bool lists_artifacts;               /* it has that list, even if it is empty */
    struct strings artifact_paths;      /* relative to the worktree, and within it */
    int64_t tests_passed, tests_failed; /* -1 if it does not say */
};

/* Fills a zeroed struct. `given` is a worker_result's agent_reply, and may be NULL. */
int agent_reply_read(const struct reading *reading, const cJSON *given, const char *worktree,
                     struct agent_reply *reply, struct error *err);
void agent_reply_free(struct agent_reply *reply);
