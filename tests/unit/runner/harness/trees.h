/* A base and a change, made from short descriptions, and what the real inspector makes of them.
 *
 * A description is a row of files. Each starts with a line "@ PATH", and its content follows. The
 * path may be followed by " -> TARGET" for a link, " +x" for an executable or " gone". */
#pragma once

#include "runner/workspace/change/harness.h"
#include "tests/support/shell.h"

/* The tables leave out the members that a row does not need. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define TREES_SUITE(name) TestSuite(name, .init = trees_enter, .fini = trees_leave)

void trees_enter(void);
void trees_leave(void);

/* The lists have spaces between their items. Only `change` is needed. */
struct example {
    const char *pin, *base, *change;
    const char *directory, *patterns, *test_files;
    const char *hooks; /* one path */
};

/* The base is in the repository "shared", and the rest of the change in "more". "out" gets the
 * objects of the mixed trees. The result lasts until the next call. */
const struct harness_split *split_example(struct example example);
/* The same, with the trees that are there. */
const struct harness_split *split_again(struct example example);
const git_oid *example_base(void);
const git_oid *example_change(void);

/* "PATH:LISTS" for each changed path, with a letter for each of tests, harness and source. */
const char *divided(struct example example);
/* A file's content, read as a workspace would: without "more". "absent" if there is none. */
const char *file_in(const git_oid *tree, const char *path);
/* "FLAG:PATH" for each risk flag of the change. */
const char *flagged(struct example example);
