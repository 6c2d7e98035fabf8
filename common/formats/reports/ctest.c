#include "common/formats/reports/ctest.h"

#include <search.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define RULE "----------------------------------------------------------\n"
#define END_OF_OUTPUT "<end of output>\n"

/* A test that has started. */
struct started {
    unsigned long number;
    size_t index; /* in the report */
};

struct console {
    struct report *report;
    char *folder;
    size_t depth;
    void *started; /* a tsearch tree */
    size_t first;  /* the index of this run's first test */
};

static int compare_numbers(const void *one, const void *other)
{
    const struct started *first = one, *second = other;
    return (first->number > second->number) - (first->number < second->number);
}

static const char *after(const char *text, const char *prefix)
{
    return text && text_starts(text, prefix) ? text + strlen(prefix) : NULL;
}

/* What follows "12: ", or NULL. */
static const char *after_number(const char *text, unsigned long *number)
{
    if (!text)
        return NULL;
    char *end;
    *number = strtoul(text, &end, 10);
    return end > text ? after(end, ": ") : NULL;
}

/* "      Start  2: name". It has failed until we see it end. */
static void read_start(struct console *console, const char *line)
{
    struct started test = {.index = console->report->count};
    const char *name = after_number(after(line + strspn(line, " "), "Start "), &test.number);
    if (!name || *line != ' ')
        return;
    report_add(console->report, name, REPORT_FAILED, console->folder);
    struct started *copy = memcpy(allocate(1, sizeof(test)), &test, sizeof(test));
    struct started *known =
        *(struct started **)must(tsearch(copy, &console->started, compare_numbers));
    known->index = test.index;
    if (known != copy)
        free(copy);
}

/* " 2/13 Test  #2: name ......***Failed    0.01 sec" */
static void read_result(struct console *console, const char *line)
{
    struct started wanted = {0};
    const char *rest = after(line + strspn(line, " /" DIGITS), "Test ");
    rest = after_number(rest ? after(rest + strspn(rest, " "), "#") : NULL, &wanted.number);
    struct started **found = rest ? tfind(&wanted, &console->started, compare_numbers) : NULL;
    if (!found)
        return;
    struct reported *test = &console->report->items[(*found)->index];
    rest = after(rest, test->name);
    if (!rest || test->output)
        return;
    rest += strspn(rest, " .*");
    if (text_starts(rest, "Passed"))
        test->result = REPORT_PASSED;
    else if (text_starts(rest, "Skipped") || text_starts(rest, "Not Run (Disabled)"))
        test->result = REPORT_SKIPPED;
    report_add_output(test, rest, strlen(rest));
}

/* A run that ends has printed each result, so one that we lack was filtered out of the output. */
static void drop_unended(struct console *console)
{
    struct report *report = console->report;
    size_t kept = console->first;
    for (size_t i = kept; i < report->count; i++) {
        struct reported *test = &report->items[i];
        if (test->result != REPORT_FAILED || test->output) {
            report->items[kept++] = *test;
        } else {
            free(test->name);
            free(test->place);
        }
    }
    report->count = kept;
}

static bool ends_run(const char *line)
{
    return text_starts(line + strspn(line, DIGITS), "% tests passed") ||
           text_starts(line, "No tests were found") || text_starts(line, "Total Tests: ");
}

static void read_console_line(struct console *console, const char *line)
{
    const char *folder = after(line, "Test project ");
    /* A run that has started no test has no output to hold another. */
    if (folder && (!console->depth || !console->started)) {
        replace_text(&console->folder, copy_text(folder));
        console->first = console->report->count;
        console->depth = 1;
    } else if (folder) {
        console->depth++;
    } else if (console->depth && ends_run(line)) {
        if (--console->depth)
            return;
        drop_unended(console);
        tdestroy(take(console->started), free);
    } else if (console->depth == 1) {
        read_start(console, line);
        read_result(console, line);
    }
}

void ctest_read_console(const char *text, struct report *report)
{
    struct console console = {.report = report};
    while (*text) {
        auto_free char *line = report_take_line(&text);
        read_console_line(&console, line);
    }
    tdestroy(console.started, free);
    free(console.folder);
}

static const char *find_last(const char *text, const char *wanted)
{
    const char *last = NULL;
    for (const char *at = text; (at = strstr(at, wanted)); at++)
        last = at;
    return last;
}

/* `entry` is all between the line that names the test and the one with its end time. */
static void read_entry(const char *entry, const char *name, const struct strings *disabled,
                       struct report *report)
{
    const char *output = after(strstr(entry, "\nOutput:\n" RULE), "\nOutput:\n" RULE);
    const char *end = output ? find_last(output, END_OF_OUTPUT) : NULL;
    const char *verdict = end ? after(strstr(end, RULE), RULE) : NULL;
    bool ran = !text_starts(entry, "Command: \"\"\n");
    enum report_result result = ran && after(verdict, "Test Pass") ? REPORT_PASSED : REPORT_FAILED;
    if (after(verdict, "Test Pass") && strings_has_sorted(disabled, name))
        result = REPORT_SKIPPED;

    struct reported *test = report_add(report, name, result, NULL);
    const char *reason = ran ? after(verdict, "Test Fail Reason:\n") : "Not Run";
    if (reason)
        report_add_output(test, reason, strlen(reason));
    if (end)
        report_add_output(test, output, (size_t)(end - output));
}

void ctest_read_log(const char *text, const char *disabled, struct report *report)
{
    auto_strings struct strings names = {0};
    while (*disabled) {
        auto_free char *line = report_take_line(&disabled);
        const char *name = after(line + strspn(line, DIGITS), ":");
        if (name)
            strings_add(&names, name);
    }
    strings_sort(&names);

    while (*text) {
        auto_free char *line = report_take_line(&text);
        size_t count = strspn(line, "/" DIGITS);
        const char *name = count ? after(line + count, " Test: ") : NULL;
        if (!name)
            continue;
        auto_free char *ending = format("\n\"%s\" end time: ", name);
        const char *end = strstr(text, ending);
        auto_free char *entry = copy_span(text, end ? (size_t)(end - text) : strlen(text));
        read_entry(entry, name, &names, report);
        text += strlen(entry);
    }
}
