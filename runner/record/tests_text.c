#include "runner/record/tests_text.h"

#include <inttypes.h>

static void add_number(struct buffer *text, int64_t number)
{
    if (number < 1000) {
        buffer_format(text, "%" PRId64, number);
        return;
    }
    add_number(text, number / 1000);
    buffer_format(text, ",%03" PRId64, number % 1000);
}

char *tests_headline(const struct test_summary *tests)
{
    const struct {
        int64_t count;
        const char *label;
        bool always;
    } parts[] = {
        {tests->totals.fixed, "fixed", true},
        {tests->totals.broken, "broken", true},
        {tests->passed, "pass", true},
        {tests->failed, "fail", false},
        {tests->skipped, "skipped", false},
        {tests->totals.lost, "lost", false},
        {tests->totals.rewritten, "rewritten", false},
        {tests->totals.added, "added", false},
        {tests->totals.flaky, "flaky", false},
    };
    struct buffer text = {0};
    for (size_t i = 0; i < LENGTH(parts); i++) {
        if (!parts[i].always && !parts[i].count)
            continue;
        buffer_add_text(&text, i ? ", " : "");
        add_number(&text, parts[i].count);
        buffer_format(&text, " %s", parts[i].label);
    }
    return buffer_take(&text);
}

void tests_lists(const struct test_summary *tests, struct test_list lists[TEST_LISTS])
{
    lists[0] = (struct test_list){"lost", &tests->lost, tests->totals.lost};
    lists[1] = (struct test_list){"rewritten", &tests->rewritten, tests->totals.rewritten};
    lists[2] = (struct test_list){"flaky", &tests->flaky, tests->totals.flaky};
    lists[3] = (struct test_list){"fixed", &tests->fixed, tests->totals.fixed};
    lists[4] = (struct test_list){"added", &tests->added, tests->totals.added};
}
