/* The packages that a build tool could not compile, from what it printed. Each becomes one failed
 * test, with the compiler's errors. */
#pragma once

#include "common/formats/reports/report.h"

void build_failures_of_go(const char *printed, struct report *report);
void build_failures_of_cargo(const char *printed, struct report *report);
void build_failures_of_maven(const char *printed, struct report *report);
