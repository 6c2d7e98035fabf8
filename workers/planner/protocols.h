/* The two ways to plan. Each resumes from the task's checkpoint, and leaves one if it fails. */
#pragma once

#include "workers/planner/planning.h"

/* One whole plan, and another after each that fails. */
int plan_and_repair(struct planning *planning, struct error *err);
/* One action at a time, each chosen after seeing what the last one did. */
int act_and_observe(struct planning *planning, struct error *err);
