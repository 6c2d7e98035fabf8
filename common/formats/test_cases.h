/* The tests that a source defines, as far as its lines show them, in any of the usual languages. */
#pragma once

#include "common/text.h"

/* It owns its members. */
struct test_case {
    char *name;
    struct strings words; /* of its text, without its name; sorted */
    size_t skips;         /* marks that switch it off */
    bool parametrised;
};

/* A zeroed struct is empty. */
struct test_cases {
    struct test_case *items;
    size_t count;
    size_t skips; /* marks that switch off many tests, or all but one */
};

void test_cases_read(const char *text, struct test_cases *cases);
void test_cases_free(struct test_cases *cases);
