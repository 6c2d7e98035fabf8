/* The run fixture, with a suite in repo/ that reports by name. lib.sh has the functions add and
 * double, of which double is wrong. Each tests/test_NAME.sh is one test; it skips with status 77.
 */
#pragma once

#include "tests/system/run/fixture.h"

#define VERDICT_SUITE(name) TestSuite(name, .init = suite_enter, .fini = fixture_leave)

/* The start of each test's name. */
#define NAMED "tap.log::"

/* Shell text for a worker. */
#define FIX "sed -i 's/1 \\* 3/1 * 2/' lib.sh"
#define REWRITE "sed -i 's/= 4/= 6/' tests/test_double.sh"
#define ADD_TEST(name, body) "echo '" body "' > tests/test_" name ".sh"

/* Makes the scratch directory, and pins the suite. */
void suite_enter(void);
/* The same in a repo/ that is already there. */
void suite_add(void);
/* Has the shell worker run the commands in repo/. */
struct ended attempt(const char *options, const char *commands);
