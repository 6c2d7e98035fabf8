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

/* If only the change's own version of a known failure passes, the test was rewritten. */
bool checks_excuse(const struct checks *checks, enum check_kind kind, const char *name)
{
    return checks->allow_known_failures && checks_saw(checks, CHECK_BASE, name, TEST_FAILED) &&
           (kind == CHECK_CHANGE ||
            result_has(checks_last(checks, CHECK_CHANGE), name, TEST_FAILED));
}

bool checks_pass(const struct checks *checks, enum check_kind kind)
{
    const struct check_result *result = checks_last(checks, kind);
    if (result->inconclusive || result->cut_short || result->outcome == OUTCOME_UNAVAILABLE)
        return false;
    if (!tests_count(&result->tests, TEST_FAILED))
        return result->outcome == OUTCOME_PASSED;
    array_each (test, &result->tests) {
        if (test->status == TEST_FAILED && !checks_excuse(checks, kind, test->name))
            return false;
    }
    /* A known failure that stops the whole suite leaves nothing to go by. */
    return tests_count(&result->tests, TEST_PASSED);
}

enum check_kind checks_with_old_tests(const struct checks *checks)
{
    return checks->touches_tests ? CHECK_OLD_TESTS : CHECK_CHANGE;
}
