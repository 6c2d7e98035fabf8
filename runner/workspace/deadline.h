/* A bound on work whose size a job chose: a time limit, which a cancellation cuts short. */
#pragma once

#include <stdint.h>

#include "common/error.h"

#define DEADLINE_SECONDS 120

struct deadline {
    int64_t at;
    int64_t next_look;
    int cancellations[2]; /* descriptors that become readable; borrowed, and never read */
    bool cancelled;
};

struct deadline deadline_start(int one_cancellation, int another);
/* Fails once the time is up. `path` says where the work had got to. */
int deadline_check(struct deadline *deadline, const char *path, struct error *err);
