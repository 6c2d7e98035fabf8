/* The job's network: a namespace of its own, with loopback and nothing else.
 * Making one takes as long as all the mounts, so a thread does it while pid 1 mounts. */
#pragma once

#include <pthread.h>

#include "common/error.h"

struct network {
    pthread_t builder;
    int namespace;
    struct error failure;
};

int network_begin(struct network *network, struct error *err);
/* Waits for the namespace, and moves the caller into it. */
int network_enter(struct network *network, struct error *err);
