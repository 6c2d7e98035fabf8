/* Memory in a run: what the task is told, what a curator reads, and what is kept of its output. */
#pragma once

#include "runner/store/store.h"
#include "runner/supervisor/stage/site.h"

/* Gives the task the project's memory, and a curator its inbox. */
int memory_supply(struct site *site, const struct store *store, struct task *task,
                  struct error *err);
/* Stores what a curator proposed, if its run is to complete. */
void memory_keep_proposals(struct site *site, const struct store *store);
