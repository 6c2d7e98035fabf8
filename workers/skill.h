/* The worker of `skep phase run`: Claude Code, given the task's instructions and nothing more. */
#pragma once

#include "workers/adapter.h"

int skill_perform(const struct worker *worker, struct work *work, struct error *err);
