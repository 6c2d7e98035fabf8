/* The job's network: a namespace of its own, with loopback and the gate's taps on it.
 * Making one takes as long as all the mounts, so a thread does it while pid 1 mounts. */
#pragma once

#include <pthread.h>

#include "sandbox/taps.h"

struct network {
    pthread_t builder;
    const struct job *job;
    struct taps taps;
    int namespace;
    struct error failure;
};

int network_begin(struct network *network, const struct job *job, struct error *err);
/* Waits for the namespace, moves the caller into it, and sends the taps over `control`. */
int network_enter(struct network *network, int control, struct error *err);
