/* Telling the outermost test runner from those that its tests start. See observe.h. */
#pragma once

#include "common/text.h"

/* Names this process and those above it, each by its id and its time of birth. */
void nesting_lineage(struct strings *names);
bool nesting_is_in_test(void);
/* From here on, all that we start is in a test, and finds no shim on PATH. */
void nesting_enter(void);
