/* junit.xml: the verdict as a test of its own, so that a reader sees a failure whenever the gate
 * fails, and then the tests by name. */
#include <string.h>

#include "common/display.h"
#include "common/utf8.h"
#include "runner/ci/reports.h"
#include "runner/supervisor/stage/evidence.h"
#include "runner/travel/outward.h"

/* GitLab reads no report over 30 MB. Failures after this much go without their output. */
#define OUTPUT_BUDGET (8 * MIB)

enum mark {
    MARK_FAILURE,
    MARK_ERROR,
    MARK_SKIPPED,
    MARK_NONE,
};

static const char *const elements[] = {"failure", "error", "skipped"};

/* It borrows its pointers. All but `name` may be NULL. */
struct test_case {
    const char *name, *file;
    enum mark mark;
    const char *type, *message, *output;
};

struct tally {
    size_t tests, marked[MARK_NONE];
};

struct suite {
    const char *name;
    struct buffer cases;
    struct tally tally;
};

/* XML has no spelling at all for most control characters, or for bytes that are not UTF-8. */
static void add_text(struct buffer *out, const char *text, bool as_lines)
{
    for (size_t at = 0, length = strlen(text); at < length;) {
        uint32_t character = 0;
        size_t size = utf8_decode(text + at, length - at, &character);
        bool lays_out = character == '\n' || character == '\t';
        if (!size || (!lays_out && character < ' '))
            buffer_format(out, "\\x%02x", (unsigned char)text[at]);
        else if ((!lays_out && utf8_is_invisible(character)) || (character | 1) == 0xffff)
            buffer_format(out, "&lt;U+%04X&gt;", character);
        else if ((lays_out && !as_lines) || strchr("<>&\"", text[at]) ||
                 display_is_command(text, at, length))
            buffer_format(out, "&#%u;", character);
        else
            buffer_add(out, text + at, size);
        at += size ? size : 1;
    }
}

static void add_attribute(struct buffer *out, const char *name, const char *value)
{
    if (!value)
        return;
    buffer_format(out, " %s=\"", name);
    add_text(out, value, false);
    buffer_add_byte(out, '"');
}

static void add_case(struct suite *suite, struct test_case test)
{
    struct buffer *out = &suite->cases;
    suite->tally.tests++;
    buffer_add_text(out, "    <testcase");
    add_attribute(out, "classname", test.file ? test.file : suite->name);
    add_attribute(out, "name", test.name);
    add_attribute(out, "file", test.file);
    if (test.mark == MARK_NONE) {
        buffer_add_text(out, "/>\n");
        return;
    }
    suite->tally.marked[test.mark]++;
    buffer_format(out, "><%s", elements[test.mark]);
    add_attribute(out, "type", test.type);
    add_attribute(out, "message", test.message);
    buffer_add_byte(out, '>');
    /* GitLab shows only the content. */
    const char *content = test.output && out->length < OUTPUT_BUDGET ? test.output : test.message;
    add_text(out, content ? content : "", true);
    buffer_format(out, "</%s></testcase>\n", elements[test.mark]);
}

static void add_verdict(struct suite *suite, struct gate_end end)
{
    const struct record *record = end.record;
    if (record)
        add_case(suite, (struct test_case){"verdict", .type = reason_name(record->reason),
                                           .mark = record->state == STATE_COMPLETED ? MARK_NONE
                                                                                    : MARK_FAILURE,
                                           .message = end_cause(record)});
    auto_free char *trouble = end.error ? error_text(end.error) : NULL;
    if (trouble)
        add_case(suite, (struct test_case){record ? "outputs" : "verdict", .mark = MARK_ERROR,
                                           .message = trouble});
}

static void add_failure(struct suite *suite, struct test_case test, bool allowed)
{
    test.mark = allowed ? MARK_SKIPPED : MARK_FAILURE;
    test.message = allowed ? "it fails, and that is allowed" : "it fails";
    add_case(suite, test);
}

/* False if the evidence has no list that may be shown. */
static bool add_every_test(struct suite *suite, const struct record *record)
{
    auto_error struct error absent = {0};
    auto_json cJSON *check = outward_withholds(record, EVIDENCE_TESTS)
                                 ? NULL
                                 : evidence_read_json(record, EVIDENCE_TESTS, &absent);
    json_each (item, json_get(check, "tests")) {
        const char *status = json_text(item, "status", "");
        struct test_case test = {json_text(item, "name", ""), json_text(item, "file", NULL),
                                 text_is(status, "passed") ? MARK_NONE : MARK_SKIPPED,
                                 .output = json_text(item, "output", NULL)};
        if (text_is(status, "failed"))
            add_failure(suite, test, failure_is_allowed(record, true));
        else
            add_case(suite, test);
    }
    return check;
}

static void add_tests(struct suite *own, struct suite *base, const struct record *record)
{
    const struct test_summary *tests = record->reverify.tests;
    bool listed = add_every_test(own, record);
    array_each (failure, &tests->failures) {
        bool of_the_change = text_is(failure->check, "change");
        if (!of_the_change || !listed)
            add_failure(of_the_change ? own : base,
                        (struct test_case){failure->name, .output = failure->output},
                        record->state == STATE_COMPLETED ||
                            failure_is_allowed(record, of_the_change));
    }
    strings_each (name, record->reason == REASON_TESTS_LOST ? &tests->lost : &(struct strings){0})
        add_case(base, (struct test_case){name, .mark = MARK_FAILURE,
                                          .message = "the change keeps it from running"});
}

static void add_opening(struct buffer *out, const char *opening, const char *name,
                        const struct tally *tally)
{
    buffer_format(out, "%s name=\"%s\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"", opening,
                  name, tally->tests, tally->marked[MARK_FAILURE], tally->marked[MARK_ERROR]);
}

void junit_write(struct gate_end end, struct buffer *out)
{
    struct suite suites[] = {{.name = "skep"}, {.name = "tests"}, {.name = "tests of the base"}};
    struct tally all = {0};
    add_verdict(&suites[0], end);
    if (end.record && end.record->reverify.tests)
        add_tests(&suites[1], &suites[2], end.record);
    for (const struct suite *suite = suites; suite < suites + LENGTH(suites); suite++) {
        all.tests += suite->tally.tests;
        for (enum mark mark = 0; mark < MARK_NONE; mark++)
            all.marked[mark] += suite->tally.marked[mark];
    }
    add_opening(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites", "skep", &all);
    buffer_add_text(out, ">\n");
    for (struct suite *suite = suites; suite < suites + LENGTH(suites); suite++) {
        auto_free char *cases = buffer_take(&suite->cases);
        if (!suite->tally.tests)
            continue;
        add_opening(out, "  <testsuite", suite->name, &suite->tally);
        buffer_format(out, " skipped=\"%zu\">\n%s  </testsuite>\n",
                      suite->tally.marked[MARK_SKIPPED], cases);
    }
    buffer_add_text(out, "</testsuites>\n");
}
