/* Tests that ran on the base and no longer do, and who is to blame for that. */
#include <string.h>

#include "policy/verdict/parts.h"

/* What follows the file or package, and the classes. A parameter may hold a separator too. */
static const char *name_leaf(const char *name)
{
    const char *first = strstr(name, "::");
    const char *leaf = name, *end = strchrnul(first ? first : name, '[');
    for (const char *at = first; at && at < end; at = strstr(leaf, "::"))
        leaf = at + strlen("::");
    return leaf;
}

/* The length of a name without its parameters, as in test_add[1-2] or TestAdd/one. */
static size_t name_stem(const char *name)
{
    const char *leaf = name_leaf(name);
    return (size_t)(leaf - name) + strcspn(leaf, leaf == name ? "[" : "[/");
}

static char *stem_of(const char *name)
{
    return copy_span(name, name_stem(name));
}

bool failure_covers(const struct test *failure, const struct test *test)
{
    size_t length = strlen(failure->name);
    return (test->file && text_is(failure->file, test->file)) ||
           (text_starts(test->name, failure->name) && text_starts(test->name + length, "::"));
}

/* Once its cause is mended, such a failure gives way to the tests that it kept from running. */
static bool gave_way(const struct test *failure, const struct tests *base, const struct tests *now)
{
    array_each (test, now) {
        if (failure_covers(failure, test) && !tests_find(base, test->name))
            return true;
    }
    return false;
}

/* A name that holds a random value, or a test that skips itself at times, shows in a second run. */
static bool runs_every_time(const struct checks *checks, const char *name)
{
    const struct check_runs *base = &checks->of[CHECK_BASE];
    const struct check_result *again = checks_last(checks, CHECK_BASE);
    if (again->inconclusive || again->cut_short ||
        (again->outcome != OUTCOME_PASSED && base->items[0].outcome == OUTCOME_PASSED))
        return true;
    return result_has(again, name, TEST_PASSED) || result_has(again, name, TEST_FAILED);
}

static void list_stems(const struct tests *tests, struct strings *stems)
{
    array_each (test, tests)
        strings_adopt(stems, stem_of(test->name));
    strings_sort(stems);
}

/* Lists the files in which a test passes that the base does not have. */
static void list_renewed(const struct tests *base, const struct tests *now, struct strings *files)
{
    array_each (test, now) {
        if (test->status == TEST_PASSED && test->file && !text_is(test->file, test->name) &&
            !tests_find(base, test->name))
            strings_add(files, test->file);
    }
    strings_sort(files);
}

/* A doctest goes with its function. A parameter or a title may come from a table in the source. */
static bool lived_in_source(const struct checks *checks, const struct test *test,
                            const struct strings *stems, const struct strings *renewed)
{
    auto_free char *stem = stem_of(test->name);
    if (stems->count && test->file &&
        (strings_has_sorted(checks->source, test->file) || strings_has_sorted(renewed, test->file)))
        return true;
    return !text_is(stem, test->name) && strings_has_sorted(stems, stem);
}

/* This needs no run of the test on the base, where it may not even have been imported. */
static bool source_skips(const struct checks *checks, const struct test *test)
{
    const struct test *before = tests_find(&checks->of[CHECK_BASE].items[0].tests, test->name);
    auto_strings struct strings files = {0};
    if (!test->raised_in || (before && (before->status == TEST_SKIPPED || before->raised_in)))
        return false;
    strings_split(&files, test->raised_in, '\n');
    strings_each (file, &files) {
        if (!text_is(test->file, file) && strings_has_sorted(checks->source, file))
            return true;
    }
    return false;
}

bool runner_was_lost(const struct checks *checks)
{
    const struct check_result *base = &checks->of[CHECK_BASE].items[0];
    enum check_kind kind = checks_with_old_tests(checks);
    return checks_pass(checks, kind) && checks_last(checks, kind)->tests.abandoned &&
           (!base->tests.abandoned || base->outcome != OUTCOME_PASSED);
}

void find_lost(const struct checks *checks, struct strings *lost, struct strings *rewritten)
{
    enum check_kind kind = checks_with_old_tests(checks);
    const struct tests *base = &checks->of[CHECK_BASE].items[0].tests;
    const struct tests *now = &checks_last(checks, kind)->tests;
    const struct check_result *change = checks_last(checks, CHECK_CHANGE);
    bool finished = checks_pass(checks, kind);
    auto_strings struct strings stems = {0};
    auto_strings struct strings renewed = {0};
    list_stems(now, &stems);
    list_renewed(base, now, &renewed);
    array_each (test, now) {
        if (source_skips(checks, test))
            strings_add(lost, test->name);
    }
    array_each (test, base) {
        const struct test *found = tests_find(now, test->name);
        if (test->status == TEST_SKIPPED || (found && found->status != TEST_SKIPPED) ||
            !runs_every_time(checks, test->name))
            continue;
        if (found) {
            strings_add(lost, test->name);
        } else if (test->status == TEST_FAILED &&
                   gave_way(test, base, finished ? now : &change->tests)) {
            continue;
        } else if (finished) {
            strings_add(lived_in_source(checks, test, &stems, &renewed) ? rewritten : lost,
                        test->name);
        } else if (!result_has(change, test->name, TEST_PASSED)) {
            /* The failure may have stopped the old tests before this one. */
            strings_add(rewritten, test->name);
        }
    }
    strings_sort(lost);
}

/* A test that only the change's suite has, which one that is missing may have become. */
struct heir {
    const char *name;
    bool has_new_parameters; /* it is a case of a test that had none, or was not there */
    bool taken;
};

struct heirs {
    struct heir *items;
    size_t count;
};

static void heirs_free(struct heirs *heirs)
{
    free_at(&heirs->items);
}

/* Moved to another file or class, or given parameters. */
static bool is_same_test(const char *name, const struct heir *heir)
{
    const char *other = heir->name;
    const char *leaf = name_leaf(name), *other_leaf = name_leaf(other);
    size_t length = name_stem(name) - (size_t)(leaf - name);
    return length == name_stem(other) - (size_t)(other_leaf - other) &&
           memcmp(leaf, other_leaf, length) == 0;
}

static bool became_a_case(const char *name, const struct heir *heir)
{
    (void)name;
    return heir->has_new_parameters;
}

/* A further case of an old test is no renaming of another. */
static bool may_be_renamed(const char *name, const struct heir *heir)
{
    (void)name;
    return !heir->name[name_stem(heir->name)];
}

/* Leaves in `missing` those that no heir is left for. */
static void pair_off(struct strings *missing, struct heirs *heirs,
                     bool (*fits)(const char *name, const struct heir *heir))
{
    auto_strings struct strings all = *missing;
    *missing = (struct strings){0};
    size_t first_free = 0;
    strings_each (name, &all) {
        while (first_free < heirs->count && heirs->items[first_free].taken)
            first_free++;
        size_t i = first_free;
        while (i < heirs->count && (heirs->items[i].taken || !fits(name, &heirs->items[i])))
            i++;
        if (i < heirs->count)
            heirs->items[i].taken = true;
        else
            strings_add(missing, name);
    }
}

/* Past this many pairs, matching names would take too long. */
#define MOST_PAIRS 25000000

enum removal find_removed(const struct checks *checks, struct strings *removed)
{
    const struct check_result *base = &checks->of[CHECK_BASE].items[0];
    const struct tests *old = &checks_last(checks, checks_with_old_tests(checks))->tests;
    const struct tests *change = &checks_last(checks, CHECK_CHANGE)->tests;
    auto_strings struct strings missing = {0};
    cleanup(heirs_free) struct heirs heirs = {0};
    array_each (test, old) {
        const struct test *own = tests_find(change, test->name);
        if (test->status != TEST_PASSED || !tests_find(&base->tests, test->name))
            continue;
        if (!own || own->status == TEST_SKIPPED)
            strings_add(own ? removed : &missing, test->name);
    }
    auto_strings struct strings stems = {0};
    list_stems(old, &stems);
    array_each (test, change) {
        auto_free char *stem = stem_of(test->name);
        if (test->status != TEST_SKIPPED && !tests_find(old, test->name))
            *array_add(&heirs) =
                (struct heir){test->name, .has_new_parameters = !text_is(stem, test->name) &&
                                                                !strings_has_sorted(&stems, stem)};
    }
    if (missing.count * heirs.count > MOST_PAIRS)
        return removed->count ? REMOVAL_SEEN : REMOVAL_UNKNOWN;
    pair_off(&missing, &heirs, is_same_test);
    pair_off(&missing, &heirs, became_a_case);
    bool certain = old->count && !missing.count;
    pair_off(&missing, &heirs, may_be_renamed);
    strings_add_all(removed, &missing);
    strings_sort(removed);
    return removed->count ? REMOVAL_SEEN : certain ? REMOVAL_NONE : REMOVAL_UNKNOWN;
}
