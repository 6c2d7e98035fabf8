/* A record, for a person to read on standard output. All of its text is treated as the job's. */
#pragma once

#include "common/display.h"
#include "common/json.h"

enum colour state_colour(const cJSON *record);

/* The outcome, the checks, the flags and the denials. `full` adds where it ran, and every list. */
void show_verdict(const cJSON *record, bool full);
int show_patch(const cJSON *record, struct error *err);
/* The command that the operator most likely wants now. `reviewed` if the diff was just shown. */
void show_next(const cJSON *record, bool reviewed);
