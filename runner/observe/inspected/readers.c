#include "runner/observe/inspected/readers.h"

#include "common/formats/test_events.h"
#include "runner/observe/inspected/written.h"
#include "runner/observe/signs.h"

static int read_events(const struct test_report *report, struct tests *tests, struct error *err)
{
    static const enum test_status statuses[] = {
        [TEST_EVENT_STARTED] = TEST_FAILED,
        [TEST_EVENT_PASSED] = TEST_PASSED,
        [TEST_EVENT_SKIPPED] = TEST_SKIPPED,
        [TEST_EVENT_FAILED] = TEST_FAILED,
    };
    (void)err;
    cleanup(test_events_free) struct test_events events = {0};
    test_events_read(report->text, report->length, &events);
    array_each (event, &events) {
        if (text_is(event->name, TEST_EVENTS_RUNNER)) {
            tests->abandoned |= event->kind == TEST_EVENT_STARTED;
            tests->stopped |= event->kind == TEST_EVENT_SKIPPED;
            continue;
        }
        bool unfinished = event->kind == TEST_EVENT_STARTED;
        struct test *test = tests_add(tests, event->name, statuses[event->kind], event->file,
                                      unfinished ? "It began, and never ended." : event->output);
        test->raised_in = take(event->raised_in);
        test->unexpected = event->unexpected;
    }
    return 0;
}

const struct report_format report_formats[] = {
    {read_events, REPORT_OBSERVED, .pattern = "*.events"},
    {read_requested, .place = REPORT_REQUESTED},
    {read_java_module, REPORT_WRITTEN, .pattern = "**/TEST-*.xml", .sign = SIGN_JAVA},
    {read_maven_console, REPORT_LOGGED, .sign = SIGN_JAVA},
    {read_ctest_log, REPORT_WRITTEN, .pattern = "**/Testing/Temporary/LastTest*.log",
     .sign = SIGN_CTEST},
    {read_ctest_console, REPORT_LOGGED, .sign = SIGN_CTEST},
    {0},
};
