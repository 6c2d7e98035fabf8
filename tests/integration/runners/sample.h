/* What the tests of compiled languages' runners share. */
#pragma once

#include "tests/system/run/fixture.h"

/* Makes the scratch directory, and commits in repo/ a folder of samples/, with samples/compare. */
void sample_enter(const char *name);
/* Gives the pin the programs in a folder of build/integration. */
void sample_use(const char *programs);
/* Runs a pin on repo. Gives "STATUS NAME" for each test, one on a line. */
const char *sample_check(const char *pin);
/* The same for the last run. */
const char *sample_tests(void);
/* A member of one of those tests. */
const char *sample_test(const char *name, const char *member);
/* What the pin printed. */
const char *sample_log(void);
