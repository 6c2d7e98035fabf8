/* JUnit XML, as Surefire, Gradle and most other runners write it. */
#pragma once

#include "common/formats/reports/report.h"

/* `text` is UTF-8, whatever it declares. A test is named "class::name", after its suites unless
 * the class says where it is. Its place is its `file`, or else its suite's. A document that is cut
 * short or declares an entity is an error. */
int junit_read(const char *text, struct report *report, struct error *err);
