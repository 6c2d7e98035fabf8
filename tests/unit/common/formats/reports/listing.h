/* A report as text, to compare. */
#pragma once

#include "common/formats/reports/report.h"
#include "tests/support/shell.h"

/* "pass NAME @PLACE {OUTPUT}" for each test, between semicolons. Frees the report. */
const char *report_listing(struct report *report);
/* The same for JUnit XML or TAP, with "error: CAUSE" last. */
const char *listing_of(const char *text);
const char *listing_of_bytes(const char *bytes, size_t length);
