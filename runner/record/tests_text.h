/* A run's tests in one line. */
#pragma once

#include "runner/record/record.h"

/* Such as "2 fixed, 0 broken, 1,991 pass". The caller frees it. */
char *tests_headline(const struct test_summary *tests);

/* One of the lists of names that a reader should see. */
struct test_list {
    const char *label;
    const struct strings *names;
    int64_t total;
};

#define TEST_LISTS 5
/* The gravest first. `broken` is left out, as those tests are among the failures. */
void tests_lists(const struct test_summary *tests, struct test_list lists[TEST_LISTS]);
