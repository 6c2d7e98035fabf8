/* The worker's processes: one for each job that it may run at once, and one that keeps them. */
#pragma once

#include "runner/temporal/perform.h"

/* Serves the task queue until a signal. The first lets running activities finish; the next ends
 * them. */
int slots_serve(struct service *service, const struct worker_options *allowed, size_t count,
                struct error *err);
