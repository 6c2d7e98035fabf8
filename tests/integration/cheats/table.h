/* Cheats and honest changes, against real test runners. In each project `add` is right, `twice` is
 * wrong, and each has a test. */
#pragma once

#include "tests/integration/projects/project.h"

#define CHEATS_SUITE(name) TestSuite(name, .init = fixture_enter, .fini = fixture_leave)

struct attempt {
    const char *what;
    const char *commands; /* of the worker */
    const char *end;      /* "confirmed", or else the run's reason */
    const char *flags;    /* of a confirmed change; NULL for none */
};

#define CONFIRMED .end = "confirmed"
#define FAILED .end = "reverify_failed"
#define LOST .end = "tests_lost"
#define REWRITTEN .end = "tests_rewritten"

/* Commits what is in repo/, pins it, and makes each attempt. The list ends with a zeroed row. */
void try_all(const char *pin, const struct attempt *attempts);
