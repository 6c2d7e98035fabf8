/* Advice for a job that may have failed for want of the operator's certificate authority. A job
 * gets one that a variable names (see sandbox/trust.h), but none of the tools' own settings. */
#pragma once

#include "common/json.h"

/* Gives a line to free, or NULL. `output` is the end of what the failed job printed, which is
 * hostile; or NULL if that was not read, and then only the operator's settings give cause. */
char *distrust_advice(const cJSON *report, const char *output);
