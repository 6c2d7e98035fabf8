/* The adapters of `skep agent spawn`: each gets a reply out of an agent. */
#pragma once

#include "workers/kit/work.h"
#include "workers/registry.h"

int spawned_perform(const struct worker *worker, struct work *work, struct error *err);
