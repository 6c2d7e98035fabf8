/* The worker's end of the event log. Any thread may add to it.
 * The struct owns its members, and borrows the task. */
#pragma once

#include <pthread.h>

#include "common/contract/task.h"
#include "workers/kit/kept_file.h"

struct journal {
    const struct task *task;
    struct kept_file file;
    pthread_mutex_t lock;
    int64_t count;
    struct error failure; /* of the first write that failed */
};

int journal_open(struct journal *journal, int top, const struct task *task, struct error *err);
/* Appends an event, and takes over `payload`. A failure is kept for journal_digest to report. */
void journal_add(struct journal *journal, const char *type, cJSON *payload);
/* Hashes the log, to which nothing may be added afterwards. */
int journal_digest(struct journal *journal, struct digest *digest, struct error *err);
void journal_close(struct journal *journal);
