/* Taking in a sandbox's report: see sandbox/job.h. */
#pragma once

#include "runner/supervisor/stage/stage.h"

/* Fills in the stage's end, which takes over `report`, and adds to the record and the policy. */
void report_take(struct site *site, struct stage *stage, cJSON *report);
