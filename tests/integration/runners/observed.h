/* What the tests of observed runners share. Each puts a project in repo/, and runs a pin on it. */
#pragma once

#include "tests/integration/runners/sample.h"

#define OBSERVED_SUITE(name) TestSuite(name, .init = fixture_enter, .fini = fixture_leave)

/* Commits repo/, and runs the pin as the verifier. `arguments` are REPO and options. Gives a line
 * for each test: its status and its name. */
const char *observed_tests(const char *arguments, const char *pin);
/* What the last pin printed, and its exit status. */
const char *observed_output(void);
/* Runs the last pin again, unobserved. It must print the same but for times and addresses, and exit
 * the same. */
void expect_undisturbed(const char *arguments);
