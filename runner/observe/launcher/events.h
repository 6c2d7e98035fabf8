/* Writing to JOB_REPORTS, in the format of common/formats/test_events.h. */
#pragma once

#include "common/formats/reports/report.h"

/* A path in JOB_REPORTS that no other process has or will have. The caller frees it. */
char *events_own_path(const char *suffix);
/* Replaces what this process reported before. A test's place is its file. */
void events_write(const struct report *report);
