/* Seeing one attempt at an activity through: its process, its heartbeats and its answer. */
#pragma once

#include "runner/temporal/perform.h"

/* One of the worker's --jobs, which is a process. */
struct slot {
    struct service *service;
    const struct worker_options *allowed;
    int signals; /* a signalfd, for those below */
    bool draining;
    bool stopping;
};

/* The first lets the activity finish. The second ends it, for another worker to retry. */
#define SLOT_DRAIN SIGTERM
#define SLOT_STOP SIGQUIT

/* Waits up to that long for one of those, and takes note of it. */
void slot_pause(struct slot *slot, int milliseconds);

void slot_attend(struct slot *slot, const struct activity *activity);
