/* The deterministic coding worker: its instructions are a unified diff or a JSON plan. */
#pragma once

#include "workers/kit/work.h"

int local_perform(struct work *work, struct error *err);
