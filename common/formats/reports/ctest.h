/* What CTest prints, and what it leaves in Testing/Temporary. A test may be listed again, if it was
 * run again. */
#pragma once

#include "common/formats/reports/report.h"

/* Finds CTest's runs among other output. A test's place is the build folder. It leaves out a run
 * that starts within another, as that is the output of a test. */
void ctest_read_console(const char *text, struct report *report);

/* Reads LastTest.log. That calls a skipped test passed, so `disabled` is LastTestsDisabled.log. */
void ctest_read_log(const char *text, const char *disabled, struct report *report);
