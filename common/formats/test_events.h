/* The log that one of skep's observers keeps of a test runner: a line of JSON for each event.
 *
 *   {"name": "tests/a.py::test_b", "status": "started", "file": "tests/a.py"}
 *   {"name": "tests/a.py::test_b", "status": "failed", "file": "tests/a.py", "output": "..."}
 *
 * A status is "started", "passed", "skipped" or "failed". The last event of each name counts, so a
 * retry replaces a failure, and a failed teardown a pass. A skip may have "raised_in", and a
 * failure "unexpected", as in policy/tests.h.
 *
 * The name TEST_EVENTS_RUNNER stands for the runner itself. It passes if it comes to its end, and
 * is skipped if it gives up at a failure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define TEST_EVENTS_RUNNER "(runner)"

enum test_event_kind {
    TEST_EVENT_STARTED,
    TEST_EVENT_PASSED,
    TEST_EVENT_SKIPPED,
    TEST_EVENT_FAILED,
};

/* It owns its members. */
struct test_event {
    char *name;
    enum test_event_kind kind;
    char *file, *output; /* each may be NULL */
    size_t offset;       /* of its line */
    char *raised_in;     /* likewise */
    bool unexpected;
};

struct test_events {
    struct test_event *items;
    size_t count;
};

/* Fills a zeroed struct with the last event of each name, in the order of the names. Any other line
 * is passed over, as a process may die while it writes one. */
void test_events_read(const char *text, size_t length, struct test_events *events);
void test_events_free(struct test_events *events);
