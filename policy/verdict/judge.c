/* From the checks' results to a ruling, and to the names that explain it. */
#include "policy/verdict/parts.h"

static void list_flaky(const struct checks *checks, struct strings *flaky)
{
    for (enum check_kind kind = 0; kind < CHECK_KINDS; kind++) {
        const struct check_runs *runs = &checks->of[kind];
        for (size_t i = 0; runs->count > 1 && i < runs->count; i++) {
            array_each (test, &runs->items[i].tests) {
                if (test->status != TEST_PASSED &&
                    checks_saw(checks, kind, test->name, TEST_PASSED))
                    strings_add(flaky, test->name);
            }
        }
    }
    strings_sort(flaky);
}

/* Whether a test failed in a run, or could not even start there for a failure that is now gone. */
static bool was_failing(const struct check_result *before, const struct tests *mended,
                        const struct test *test)
{
    const struct test *found = tests_find(&before->tests, test->name);
    if (found)
        return found->status == TEST_FAILED;
    array_each (failure, mended) {
        if (failure_covers(failure, test))
            return true;
    }
    return !before->tests.count && before->outcome != OUTCOME_PASSED;
}

static void list_mended(const struct tests *before, const struct tests *now, struct tests *mended)
{
    array_each (test, before) {
        if (test->status == TEST_FAILED && !tests_find(now, test->name))
            tests_add(mended, test->name, TEST_FAILED, test->file, NULL);
    }
}

/* Only the base's own version of a test can show that the source was mended. */
static void list_fixed(const struct checks *checks, struct judgement *judgement)
{
    const struct check_result *base = &checks->of[CHECK_BASE].items[0];
    const struct check_result *change = checks_last(checks, CHECK_CHANGE);
    const struct check_result *old = checks_last(checks, checks_with_old_tests(checks));
    auto_tests struct tests mended = {0};
    if (!old)
        return;
    list_mended(&base->tests, &old->tests, &mended);
    array_each (test, &old->tests) {
        bool holds = test->unexpected
                         ? result_has(change, test->name, TEST_PASSED)
                         : test->status == TEST_PASSED && was_failing(base, &mended, test);
        if (holds && !strings_has_sorted(&judgement->flaky, test->name))
            strings_add(&judgement->fixed, test->name);
    }
}

static void compare_with_base(const struct checks *checks, struct judgement *judgement)
{
    const struct check_result *base = &checks->of[CHECK_BASE].items[0];
    const struct check_result *old = checks_last(checks, checks_with_old_tests(checks));
    list_fixed(checks, judgement);
    array_each (test, &checks_last(checks, CHECK_CHANGE)->tests) {
        const char *name = test->name;
        if (test->status == TEST_FAILED && result_has(base, name, TEST_PASSED) &&
            !checks_saw(checks, CHECK_BASE, name, TEST_FAILED))
            strings_add(&judgement->broken, name);
        /* A base that failed may have stopped before a test that it has. */
        else if (!tests_find(&base->tests, name) &&
                 (base->outcome == OUTCOME_PASSED || !old || !tests_find(&old->tests, name)))
            strings_add(&judgement->added, name);
    }
}

/* Whether some test fails on the base's source, and passes on the change. */
static bool has_proof(const struct checks *checks, const struct strings *flaky)
{
    const struct check_result *base = &checks->of[CHECK_BASE].items[0];
    const struct check_result *change = checks_last(checks, CHECK_CHANGE);
    const struct check_result *before =
        checks_last(checks, checks->touches_tests ? CHECK_NEW_TESTS : CHECK_BASE);
    if (!change->tests.count)
        return before->outcome == OUTCOME_FAILED;
    auto_tests struct tests mended = {0};
    list_mended(&before->tests, &change->tests, &mended);
    array_each (test, &change->tests) {
        /* That an old test did not get to run says nothing of the source. */
        bool unrun = !tests_find(&before->tests, test->name);
        if (test->status == TEST_PASSED && !(unrun && result_has(base, test->name, TEST_PASSED)) &&
            was_failing(before, &mended, test) && !strings_has_sorted(flaky, test->name))
            return true;
    }
    return false;
}

static enum ruling decided_by(struct judgement *judgement, enum check_kind kind, enum ruling ruling)
{
    judgement->decided_by = kind;
    return ruling;
}

/* For a change that passes its own tests. */
static enum ruling weigh_old_tests(const struct checks *checks, struct judgement *judgement)
{
    enum check_kind kind = checks_with_old_tests(checks);
    const struct check_result *old = checks_last(checks, kind);
    if (checks->of[CHECK_BASE].items[0].inconclusive)
        return decided_by(judgement, CHECK_BASE, RULING_UNAVAILABLE);
    if (old->inconclusive)
        return decided_by(judgement, kind, RULING_UNAVAILABLE);
    find_lost(checks, &judgement->lost, &judgement->rewritten);
    array_each (test, &old->tests) {
        if (test->status == TEST_FAILED && !checks_excuse(checks, kind, test))
            strings_add(&judgement->rewritten, test->name);
    }
    judgement->removal = find_removed(checks, &judgement->removed);
    strings_sort(&judgement->rewritten);
    if (judgement->lost.count || runner_was_lost(checks))
        return decided_by(judgement, kind, RULING_TESTS_LOST);
    /* A harness that runs none of them has rewritten them all. */
    if (checks_pass(checks, kind) &&
        !tests_count(&checks_last(checks, CHECK_CHANGE)->tests, TEST_PASSED))
        strings_add_all(&judgement->rewritten, &judgement->removed);
    strings_sort(&judgement->rewritten);
    return judgement->rewritten.count || !checks_pass(checks, kind)
               ? decided_by(judgement, kind, RULING_TESTS_REWRITTEN)
               : RULING_PASSED;
}

static enum ruling rule(const struct checks *checks, struct judgement *judgement)
{
    const struct check_result *change = checks_last(checks, CHECK_CHANGE);
    if (!checks_pass(checks, CHECK_CHANGE))
        return change->outcome == OUTCOME_UNAVAILABLE ? RULING_UNAVAILABLE : RULING_FAILED;
    if (!checks->compares)
        return RULING_PASSED;
    enum ruling ruling = weigh_old_tests(checks, judgement);
    if (!checks->require_proof || ruling == RULING_UNAVAILABLE || ruling == RULING_TESTS_LOST)
        return ruling;
    enum check_kind before = checks->touches_tests ? CHECK_NEW_TESTS : CHECK_BASE;
    if (checks_last(checks, before)->inconclusive)
        return decided_by(judgement, before, RULING_UNAVAILABLE);
    return has_proof(checks, &judgement->flaky)
               ? ruling
               : decided_by(judgement, CHECK_CHANGE, RULING_NO_PROOF);
}

struct judgement verdict_judge(const struct checks *checks)
{
    struct judgement judgement = {.decided_by = CHECK_CHANGE};
    const struct check_result *change = checks_last(checks, CHECK_CHANGE);
    const struct check_result *base = checks_last(checks, CHECK_BASE);
    list_flaky(checks, &judgement.flaky);
    judgement.ruling = rule(checks, &judgement);
    if (base && !checks->of[CHECK_BASE].items[0].inconclusive)
        compare_with_base(checks, &judgement);
    judgement.named = change->tests.count || (base && checks->of[CHECK_BASE].items[0].tests.count);
    judgement.excused = checks_pass(checks, CHECK_CHANGE) &&
                        checks->of[CHECK_CHANGE].items[0].outcome != OUTCOME_PASSED;
    judgement.tells = judgement.named
                          ? judgement.fixed.count || judgement.added.count
                          : checks->touches_tests || (base && base->outcome != OUTCOME_PASSED);
    judgement.tells |= checks->require_proof && judgement.ruling == RULING_PASSED;
    return judgement;
}

void judgement_free(struct judgement *judgement)
{
    struct strings *const lists[] = {&judgement->fixed,     &judgement->broken, &judgement->lost,
                                     &judgement->rewritten, &judgement->added,  &judgement->flaky,
                                     &judgement->removed};
    for (size_t i = 0; i < LENGTH(lists); i++)
        strings_free(lists[i]);
}
