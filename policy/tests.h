/* The tests that one check ran, by name. */
#pragma once

#include "common/text.h"

enum test_status {
    TEST_PASSED,
    TEST_SKIPPED, /* or expected to fail, or switched off */
    TEST_FAILED,  /* or began and never ended */
};

/* It owns its members. */
struct test {
    char *name; /* the same in every run, and on every tree that has the test */
    enum test_status status;
    char *file;   /* that defines it, from the top of the repository; NULL if that is not known */
    char *output; /* of a failure; else NULL */
    /* If code raised a skip: the files of the repository that it came through, one a line. */
    char *raised_in;
    bool unexpected; /* it failed only in that it was expected to fail, and passed */
};

/* A zeroed struct is empty. */
struct tests {
    struct test *items;
    size_t count;
    /* Only some observers can tell these. */
    bool stopped;   /* a runner gave up at a failure, and left tests unrun */
    bool abandoned; /* a runner's process ended in the middle of its work */
};

#define auto_tests cleanup(tests_free)

/* Copies the texts. Call tests_settle after the last. The result lasts until the next call. */
struct test *tests_add(struct tests *tests, const char *name, enum test_status status,
                       const char *file, const char *output);
/* Sorts them by name, and keeps one of each name: a failure before a pass, and that before a skip.
 */
void tests_settle(struct tests *tests);
/* In settled tests; NULL if there is none. */
const struct test *tests_find(const struct tests *tests, const char *name);
size_t tests_count(const struct tests *tests, enum test_status status);
/* Appends the files that define them, and sorts the list. False if some test has none. */
bool tests_list_files(const struct tests *tests, struct strings *files);
void tests_free(struct tests *tests);
