/* What an agent is told: the instructions, and what it should know about the task. */
#pragma once

#include "workers/kit/work.h"

/* The caller frees it. */
char *prompt_compose(const struct work *work);
