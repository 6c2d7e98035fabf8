/* Questions about the results of checks. */
#include "policy/verdict/parts.h"

void check_result_free(struct check_result *result)
{
    free_at(&result->details);
    tests_free(&result->tests);
}

void checks_free(struct checks *checks)
{
    for (size_t kind = 0; kind < CHECK_KINDS; kind++) {
        for (struct check_runs *runs = &checks->of[kind]; runs->count;)
            check_result_free(&runs->items[--runs->count]);
    }
}

const struct check_result *checks_last(const struct checks *checks, enum check_kind kind)
{
    const struct check_runs *runs = &checks->of[kind];
    return runs->count ? &runs->items[runs->count - 1] : NULL;
}

bool result_has(const struct check_result *result, const char *name, enum test_status status)
{
    const struct test *test = tests_find(&result->tests, name);
    return test && test->status == status;
}

bool checks_saw(const struct checks *checks, enum check_kind kind, const char *name,
                enum test_status status)
{
    for (size_t i = 0; i < checks->of[kind].count; i++) {
        if (result_has(&checks->of[kind].items[i], name, status))
            return true;
    }
    return false;
}

bool checks_excuse(const struct checks *checks, enum check_kind kind, const struct test *failure)
{
    const struct check_result *base = checks_last(checks, CHECK_BASE);
    const struct check_result *change = checks_last(checks, CHECK_CHANGE);
    /* The change mended the fault, and took away the mark that said that the test would fail. */
    if (kind == CHECK_OLD_TESTS && failure->unexpected)
        return result_has(change, failure->name, TEST_PASSED);
    /* If only the change's own version of a known failure passes, the test was rewritten. */
    return checks->allow_known_failures && base && result_has(base, failure->name, TEST_FAILED) &&
           result_has(change, failure->name, TEST_FAILED);
}

bool checks_pass(const struct checks *checks, enum check_kind kind)
{
    const struct check_result *result = checks_last(checks, kind);
    if (result->inconclusive || result->cut_short || result->outcome == OUTCOME_UNAVAILABLE)
        return false;
    if (!tests_count(&result->tests, TEST_FAILED))
        return result->outcome == OUTCOME_PASSED;
    array_each (test, &result->tests) {
        if (test->status == TEST_FAILED && !checks_excuse(checks, kind, test))
            return false;
    }
    /* A known failure that stops the suite says nothing of the tests after it. */
    bool any_passed = false;
    array_each (test, &result->tests)
        any_passed |= test->status == TEST_PASSED || test->unexpected;
    return any_passed && !result->tests.stopped;
}

enum check_kind checks_with_old_tests(const struct checks *checks)
{
    return checks->touches_tests ? CHECK_OLD_TESTS : CHECK_CHANGE;
}
