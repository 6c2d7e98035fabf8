#include "common/formats/reports/libtest.h"

#include <stdlib.h>
#include <string.h>

#define LINE_MARK "(line "

static const struct {
    const char *word;
    enum report_result result;
} results[] = {{"ok", REPORT_PASSED}, {"failed", REPORT_FAILED}, {"ignored", REPORT_SKIPPED}};

/* The row for the word that starts a line, or -1. */
static int result_at(const char *line)
{
    for (size_t i = 0; i < LENGTH(results); i++) {
        size_t length = strlen(results[i].word);
        if (text_starts(line, results[i].word) && (line[length] == ' ' || line[length] == ':'))
            return (int)i;
    }
    return -1;
}

/* "ok NAME", or "failed: a reason, of several lines NAME". Only a doctest has spaces in its name,
 * and it has no reason. */
static void read_record(const char **log, struct report *report)
{
    auto_free char *line = report_take_line(log);
    int row = result_at(line);
    if (row < 0)
        return;
    const char *name = line + strlen(results[row].word);
    if (*name++ == ':') {
        while (**log && result_at(*log) < 0)
            replace_text(&line, report_take_line(log));
        name = strrchr(line, ' ') ? strrchr(line, ' ') + 1 : "";
    }
    if (*name)
        report_add(report, name, results[row].result, NULL);
}

static int compare_names(const void *one, const void *other)
{
    return strverscmp(((const struct reported *)one)->name, ((const struct reported *)other)->name);
}

static struct reported *named_between(const struct report *report, const char *line,
                                      const char *before, const char *after)
{
    const char *end = text_starts(line, before) ? strstr(line + strlen(before), after) : NULL;
    if (!end)
        return NULL;
    line += strlen(before);
    auto_free char *name = copy_span(line, (size_t)(end - line));
    struct reported wanted = {.name = name};
    return bsearch(&wanted, report->items, report->count, sizeof(wanted), compare_names);
}

/* The harness prints what it captured under a heading. With --nocapture, there is only the panic,
 * up to the next empty line. */
static void read_outputs(const char *printed, struct report *report)
{
    struct reported *captured = NULL, *panicked = NULL;
    while (*printed) {
        auto_free char *line = report_take_line(&printed);
        struct reported *heading = named_between(report, line, "---- ", " stdout ----");
        struct reported *thread = named_between(report, line, "thread '", "' ");
        if (heading || text_is(line, "failures:") || text_is(line, "successes:")) {
            captured = heading;
            panicked = NULL;
            continue;
        }
        if (thread || !*line || text_starts(line, "test "))
            panicked = thread;
        if (captured || panicked)
            report_add_output(captured ? captured : panicked, line, strlen(line));
    }
}

/* "src/lib.rs - add (line 4)", or for the crate itself "src/lib.rs - (line 1)". */
static void rename_doctest(struct reported *test)
{
    const char *dash = strstr(test->name, " - ");
    const char *line = dash ? strstr(dash, LINE_MARK) : NULL;
    if (!line)
        return;
    test->place = copy_span(test->name, (size_t)(dash - test->name));
    dash += strlen(" - ");
    auto_free char *item = copy_span(dash, (size_t)(line - dash));
    replace_text(&test->name, text_trim(text_is_blank(item) ? test->place : item));
}

void libtest_read(const char *log, const char *printed, struct report *report)
{
    while (*log)
        read_record(&log, report);
    if (!report->count)
        return;
    /* Which also puts an item's doctests in the order of their lines. */
    qsort(report->items, report->count, sizeof(*report->items), compare_names);
    read_outputs(printed, report);
    array_each (test, report)
        rename_doctest(test);
    report_number_repeats(report);
}
