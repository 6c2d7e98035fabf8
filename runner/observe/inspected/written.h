/* Readers of the reports that runners write by themselves. */
#pragma once

#include "runner/observe/inspected/readers.h"

/* JUnit XML or TAP, for --test-report. */
test_report_reader read_requested;
/* JUnit XML, for a module of Maven's or of Gradle's. */
test_report_reader read_java_module;
test_report_reader read_maven_console;
/* The first is for LastTest.log. The second adds the runs that no such file is left of. */
test_report_reader read_ctest_log;
test_report_reader read_ctest_console;
