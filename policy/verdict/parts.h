/* What the files of the verdict share. */
#pragma once

#include "policy/verdict.h"

/* checks.c */
bool result_has(const struct check_result *result, const char *name, enum test_status status);
/* Whether any run of a check gave a test that status. */
bool checks_saw(const struct checks *checks, enum check_kind kind, const char *name,
                enum test_status status);
/* Whether a test's failure in that check does not count against the change. */
bool checks_excuse(const struct checks *checks, enum check_kind kind, const struct test *failure);
/* Whether the last run of the change's or the old tests' check passes. */
bool checks_pass(const struct checks *checks, enum check_kind kind);

/* absence.c: whether a failure, such as a file's that could not be imported, stood in for `test`.
 */
bool failure_covers(const struct test *failure, const struct test *test);
/* absence.c: appends the base's tests that the change's source kept from running. Those that it may
 * have honestly removed go to `rewritten`. */
void find_lost(const struct checks *checks, struct strings *lost, struct strings *rewritten);
/* absence.c: whether a runner ended early, which it did not do on the base. */
bool runner_was_lost(const struct checks *checks);
/* absence.c: appends those that still pass, and that the change's own suite no longer runs. */
enum removal find_removed(const struct checks *checks, struct strings *removed);
