/* What the tests of real projects share. Each starts with a project in repo/ that has a failing
 * test, and with $SOURCE naming skep's own source. */
#pragma once

#include "tests/system/run/fixture.h"

/* Makes the scratch directory, and commits in repo/ these paths of `folder` in skep's source. */
void project_copy(const char *folder, const char *paths);
/* Gives the shell worker `commands` to run, which must succeed. `arguments` are REPO and options.
 */
struct ended project_work(const char *arguments, const char *commands);
/* The run must have been re-verified without a denial, and have changed exactly `files`, a JSON
 * list. Approves it with `options`, and checks the branch against the run's tree. */
void project_land(struct ended run, const char *files, const char *options);
