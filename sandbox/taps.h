/* The sockets, made inside a job's network, through which the gate hears it: DNS, a watch on
 * connection attempts, and listeners for what is granted. See gate/layout.h. */
#pragma once

#include "common/error.h"
#include "common/text.h"

struct taps {
    int *items;
    size_t count;
    int divert_error; /* if set, errno from nftables, and the listeners hold the granted ports */
};

int taps_open(struct taps *taps, const struct strings *grants, struct error *err);
