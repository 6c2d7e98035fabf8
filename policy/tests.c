#include "policy/tests.h"

#include <stdlib.h>
#include <string.h>

static void test_free(struct test *test)
{
    free_at(&test->name);
    free_at(&test->file);
    free_at(&test->output);
}

void tests_add(struct tests *tests, const char *name, enum test_status status, const char *file,
               const char *output)
{
    *array_add(tests) =
        (struct test){copy_text(name), status, copy_or_null(file), copy_or_null(output)};
}

static int compare_names(const void *one, const void *other)
{
    return strcmp(((const struct test *)one)->name, ((const struct test *)other)->name);
}

void tests_settle(struct tests *tests)
{
    if (!tests->count)
        return;
    qsort(tests->items, tests->count, sizeof(*tests->items), compare_names);
    struct test *kept = tests->items;
    for (struct test *next = kept + 1; next < tests->items + tests->count; next++) {
        if (!text_is(next->name, kept->name)) {
            *++kept = *next;
        } else if (next->status > kept->status) {
            test_free(kept);
            *kept = *next;
        } else {
            test_free(next);
        }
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

void tests_free(struct tests *tests)
{
    array_each (test, tests)
        test_free(test);
    free(tests->items);
    *tests = (struct tests){0};
}
