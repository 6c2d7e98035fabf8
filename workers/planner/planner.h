/* The worker that plans with a model provider, and acts through the local worker's steps. */
#pragma once

#include "workers/kit/work.h"

#define PLANNER_WORKER "ollama"

int planner_perform(struct work *work, struct error *err);
