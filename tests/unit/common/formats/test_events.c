#include "common/formats/test_events.h"

#include <criterion/criterion.h>
#include <string.h>

#include "common/memory.h"

#define EVENT(name, status) "{\"name\": \"" name "\", \"status\": \"" status "\"}\n"

Test(test_events, the_last_event_of_each_name_counts)
{
    const char *log = EVENT("b", "failed") EVENT("a", "passed") EVENT("c", "started")
        EVENT("b", "passed") "{\"name\": \"a\", \"status\": \"failed\", \"output\": \"late\"}";
    cleanup(test_events_free) struct test_events events = {0};
    test_events_read(log, strlen(log), &events);
    cr_assert_eq(events.count, 3);
    cr_assert_eq(events.items[0].kind, TEST_EVENT_FAILED);
    cr_assert_str_eq(events.items[0].output, "late");
    cr_assert_eq(events.items[1].kind, TEST_EVENT_PASSED);
    cr_assert_eq(events.items[2].kind, TEST_EVENT_STARTED);
}

Test(test_events, other_lines_are_passed_over)
{
    const char *log = "\n[]\n" EVENT("", "passed") EVENT("a", "started")
        EVENT("a", "fine") "{\"name\": \"a\", \"status\": \"passed\"";
    cleanup(test_events_free) struct test_events events = {0};
    test_events_read(log, strlen(log), &events);
    cr_assert_eq(events.count, 1);
    cr_assert_eq(events.items[0].kind, TEST_EVENT_STARTED);
}
