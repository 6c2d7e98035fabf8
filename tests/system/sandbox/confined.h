/* Running shell scripts under `skep exec`. Each test starts in $SCRATCH/work, which is beside its
 * home and state directories, and so is the one directory that a job sees without a grant. */
#pragma once

#include "tests/support/shell.h"

#define SANDBOX_SUITE(name) TestSuite(name, .init = work_enter, .fini = scratch_leave)

/* Shell text that waits for a file to exist. */
#define AWAIT(path) "until test -e " path "; do sleep 0.01; done; "

void work_enter(void);

/* The command line that runs `script` as a job, with `probe` on its PATH and a report kept. */
const char *job(const char *options, const char *script);
struct ran inside(const char *options, const char *script);
/* The same, but each of its commands must succeed. Gives its standard output without the last
 * newline. */
const char *inside_ok(const char *options, const char *script);

/* The script must start and then fail in the sandbox, and after that succeed outside it. */
void expect_confined(const char *options, const char *script);

/* The report of the last job. */
const cJSON *last_report(void);
/* The entry of a list of layers or checks with this name, which must be there. */
const cJSON *entry_named(const cJSON *list, const char *name);
