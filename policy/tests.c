#include "policy/tests.h"

#include <stdlib.h>
#include <string.h>

static void test_free(struct test *test)
{
    free_at(&test->name);
    free_at(&test->file);
    free_at(&test->output);
    free_at(&test->raised_in);
}

struct test *tests_add(struct tests *tests, const char *name, enum test_status status,
                       const char *file, const char *output)
{
    struct test *test = array_add(tests);
    *test =
        (struct test){copy_text(name), status, copy_or_null(file), .output = copy_or_null(output)};
    return test;
}

static int compare_names(const void *one, const void *other)
{
    return strcmp(((const struct test *)one)->name, ((const struct test *)other)->name);
}

static int weight(const struct test *test)
{
    return test->status == TEST_FAILED ? 3 - test->unexpected : test->status == TEST_PASSED;
}

static void merge(struct test *kept, struct test *other)
{
    if (weight(other) > weight(kept)) {
        const struct test lighter = *kept;
        *kept = *other;
        *other = lighter;
    }
    if (!kept->raised_in)
        kept->raised_in = take(other->raised_in);
    test_free(other);
}

void tests_settle(struct tests *tests)
{
    if (!tests->count)
        return;
    qsort(tests->items, tests->count, sizeof(*tests->items), compare_names);
    struct test *kept = tests->items;
    for (struct test *next = kept + 1; next < tests->items + tests->count; next++) {
        if (text_is(next->name, kept->name))
            merge(kept, next);
        else
            *++kept = *next;
    }
    tests->count = (size_t)(kept - tests->items) + 1;
}

const struct test *tests_find(const struct tests *tests, const char *name)
{
    const struct test wanted = {.name = (char *)name};
    return tests->count ? bsearch(&wanted, tests->items, tests->count, sizeof wanted, compare_names)
                        : NULL;
}

size_t tests_count(const struct tests *tests, enum test_status status)
{
    size_t count = 0;
    array_each (test, tests)
        count += test->status == status;
    return count;
}

bool tests_list_files(const struct tests *tests, struct strings *files)
{
    bool all_placed = true;
    array_each (test, tests) {
        all_placed &= test->file != NULL;
        if (test->file)
            strings_add(files, test->file);
    }
    strings_sort(files);
    return all_placed;
}

void tests_free(struct tests *tests)
{
    array_each (test, tests)
        test_free(test);
    free(tests->items);
    *tests = (struct tests){0};
}
