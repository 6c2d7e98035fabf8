/* Turning each `skep heartbeat` of the agent's into an event, from a thread of its own.
 * The struct borrows the journal, and must not move while it runs. */
#pragma once

#include "workers/kit/journal.h"

struct reports {
    struct journal *journal;
    int fifo;
    int stop; /* an eventfd */
    pthread_t thread;
    bool running;
    size_t sent;
    cJSON *held; /* the latest that is not sent yet, or NULL */
};

#define REPORTS_NONE ((struct reports){.fifo = -1, .stop = -1})

int reports_start(struct reports *reports, struct journal *journal, struct error *err);
/* Sends what has arrived, and frees the struct. */
void reports_stop(struct reports *reports);
