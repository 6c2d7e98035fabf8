/* `skep run --continue`: a new run from an earlier one's edits. It owns its members. */
#pragma once

#include "runner/supervisor/request.h"

struct sequel {
    cJSON *earlier;
    cJSON *saved; /* how that run was set up */
    char *instructions;
};

/* Fills in what `request` leaves out from the earlier run, and puts that run's task and its
 * verification output in front of the instructions. `request` then borrows from `sequel`. */
int sequel_prepare(struct sequel *sequel, const struct store *store, const char *id,
                   struct request *request, struct error *err);
void sequel_free(struct sequel *sequel);
