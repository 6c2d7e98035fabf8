/* Heartbeats, from a thread of their own so that they go on whatever the worker is blocked on.
 * The struct borrows the journal, and must not move while it runs. */
#pragma once

#include "workers/kit/journal.h"

#define HEARTBEAT_INTERVAL_MS 5000

struct heartbeat {
    const char *_Atomic phase; /* a string literal; may be changed at any time */
    struct journal *journal;
    int interval_ms;
    int stop; /* an eventfd */
    pthread_t thread;
    bool running;
};

int heartbeat_start(struct heartbeat *heartbeat, struct journal *journal, int interval_ms,
                    struct error *err);
/* Returns at once, after which no more are sent. Harmless if it is not running. */
void heartbeat_stop(struct heartbeat *heartbeat);

/* thread_start, with the error that a worker reports. */
int heartbeat_thread(pthread_t *thread, void *(*run)(void *), void *argument, struct error *err);
