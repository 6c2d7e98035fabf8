/* What Rust's test harness writes, for `cargo test` and for doctests. */
#pragma once

#include "common/formats/reports/report.h"

/* Reads the file that --logfile names. A failure's output is taken from `printed`, which is all
 * that the harness and its tests printed. A doctest is named by its item, or else its file, and
 * numbered if that has several; its place is its file. */
void libtest_read(const char *log, const char *printed, struct report *report);
