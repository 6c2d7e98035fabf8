/* Taking in a worker's result. */
#pragma once

#include "runner/supervisor/steps/worker.h"

/* Checks the result in the folder `out`, keeps its artifacts, and adds what it says to the record
 * and to `work`. */
void result_take(struct site *site, struct worker_reader *reader, int out, int exit_code,
                 struct work *work);
/* Adds the risk flags that the worker raised itself. */
void result_add_flags(struct record *record, const struct worker_result *result);
