/* The Test Anything Protocol, versions 12 to 14. */
#pragma once

#include "common/formats/reports/report.h"

/* A test is named by its description, or else its number, after those of the tests that it is in.
 * Several streams may follow one another. It is an error to bail out, to have no plan, or not to
 * meet it; a subtest that does not meet its own has failed. */
int tap_read(const char *text, struct report *report, struct error *err);
