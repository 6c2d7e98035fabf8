/* `skep heartbeat`: how a spawned agent tells its worker what it is doing. */
#pragma once

#include "common/error.h"
#include "common/places.h"

/* The worker reads it. Each report is one write of a line: the percentage or -1, a space, the step.
 */
#define PROGRESS_FIFO JOB_OUT "/progress"
#define LONGEST_STEP 200

int progress_command(char *const *argv, struct error *err);
/* Gives a report's step, which the caller frees, and its percentage or -1. */
char *progress_parse(const char *line, int *percent);
