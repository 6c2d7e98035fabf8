/* The body that all agent programs share. Everything that differs is in the worker's row. */
#pragma once

#include "workers/kit/work.h"
#include "workers/registry.h"

int adapter_perform(const struct worker *worker, struct work *work, struct error *err);
