/* The rows that a verdict leads with: the tests by name. */
#include "runner/cli/rows.h"
#include "runner/cli/show.h"
#include "runner/record/tests_text.h"

#define LONG_LIST 50
#define BRIEF_OUTPUT 8 /* lines */

static void show_failure(const struct test_failure *failure, bool full)
{
    auto_strings struct strings lines = {0};
    row("fails", COLOUR_RED, "%s%s", failure->name,
        !text_is(failure->check, "change") ? ", as the base has it"
        : failure->known                   ? ", as it does on the base"
                                           : "");
    strings_split(&lines, failure->output ? failure->output : "", '\n');
    /* A runner ends with the point. */
    for (size_t i = full || lines.count < BRIEF_OUTPUT ? 0 : lines.count - BRIEF_OUTPUT;
         i < lines.count; i++) {
        printf(ROW_LABEL "| ", "");
        display_line(stdout, COLOUR_NONE, "%s", lines.items[i]);
    }
}

void show_tests(const struct record *record, bool full)
{
    const struct test_summary *tests = record->reverify.tests;
    auto_free char *headline = tests_headline(tests);
    struct test_list lists[TEST_LISTS];
    size_t most = full ? LONG_LIST : BRIEF_LIST;
    row("tests", checks_colour(record), "%s", headline);
    for (size_t i = 0; i < tests->failures.count && i < most; i++)
        show_failure(&tests->failures.items[i], full);
    if (tests->failures.count > most)
        row("", COLOUR_NONE, "and more, which tests.json in the evidence lists");
    tests_lists(tests, lists);
    for (const struct test_list *list = lists; list < lists + TEST_LISTS; list++) {
        auto_free char *names = list_text(list->names, (size_t)list->total, most);
        if (list->total)
            row(list->label, COLOUR_NONE, "%s", names);
    }
}
