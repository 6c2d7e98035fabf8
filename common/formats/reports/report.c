#include "common/formats/reports/report.h"

#include <stdlib.h>
#include <string.h>

#include "common/utf8.h"

struct reported *report_add(struct report *report, const char *name, enum report_result result,
                            const char *place)
{
    struct reported *test = array_add(report);
    *test = (struct reported){.name = report_name("", name), .result = result};
    test->place = place ? report_name("", place) : NULL;
    return test;
}

void report_add_output(struct reported *test, const char *text, size_t length)
{
    const char *before = test->output ? test->output : "";
    size_t used = strlen(before);
    if (test->result != REPORT_FAILED || !length || used >= REPORT_LONGEST_OUTPUT)
        return;
    size_t room = REPORT_LONGEST_OUTPUT - used;
    auto_free char *more = utf8_repair(text, length < room ? length : room);
    replace_text(&test->output, format("%s%s%s", before, more, text_ends(more, "\n") ? "" : "\n"));
}

static int compare_by_name_then_order(const void *one, const void *other)
{
    const struct reported *first = *(struct reported *const *)one;
    const struct reported *second = *(struct reported *const *)other;
    int order = strcmp(first->name, second->name);
    return order ? order : (first > second) - (first < second);
}

static struct reported **sorted_by_name(const struct report *report)
{
    struct reported **sorted = allocate(report->count + 1, sizeof(struct reported *));
    for (size_t i = 0; i < report->count; i++)
        sorted[i] = &report->items[i];
    qsort(sorted, report->count, sizeof(struct reported *), compare_by_name_then_order);
    return sorted;
}

void report_number_repeats(struct report *report)
{
    auto_free struct reported **sorted = sorted_by_name(report);
    for (size_t first = 0, i = 1; i < report->count; i++) {
        if (text_is(sorted[i]->name, sorted[first]->name))
            replace_text(&sorted[i]->name, format("%s #%zu", sorted[i]->name, i - first + 1));
        else
            first = i;
    }
}

static void reported_free(struct reported *test)
{
    free_at(&test->name);
    free_at(&test->place);
    free_at(&test->output);
}

void report_keep_last(struct report *report)
{
    auto_free struct reported **sorted = sorted_by_name(report);
    for (size_t i = 1; i < report->count; i++) {
        if (text_is(sorted[i - 1]->name, sorted[i]->name))
            reported_free(sorted[i - 1]);
    }
    size_t kept = 0;
    array_each (test, report) {
        if (test->name)
            report->items[kept++] = *test;
    }
    report->count = kept;
}

void report_free(struct report *report)
{
    array_each (test, report)
        reported_free(test);
    free(report->items);
    *report = (struct report){0};
}

char *report_name(const char *outer, const char *inner)
{
    auto_free char *name = format("%.*s%s%.*s", (int)REPORT_LONGEST_NAME, outer,
                                  *outer && *inner ? "::" : "", (int)REPORT_LONGEST_NAME, inner);
    return utf8_repair(name, strnlen(name, REPORT_LONGEST_NAME));
}

char *report_take_line(const char **rest)
{
    const char *line = *rest;
    if (!*line)
        return NULL;
    size_t length = strcspn(line, "\n");
    *rest += length + (line[length] == '\n');
    return copy_span(line, length - (length && line[length - 1] == '\r'));
}
