#include "common/formats/reports/junit.h"

#include <expat.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/utf8.h"

#define DEEPEST 64

enum element_kind {
    OTHER,
    SUITE,
    CASE,
    OUTPUT, /* its text belongs to a failure */
};

/* An element that is open. It owns its texts. */
struct element {
    enum element_kind kind;
    char *suites; /* the names of those that it is in, with its own */
    char *file;
    size_t tests_before;
    bool counts_failures;
};

struct reader {
    XML_Parser parser;
    struct report *report;
    struct element open[DEEPEST];
    size_t depth;
    struct buffer failure, printed; /* of the latest test */
    struct buffer *collecting;
    bool to_do; /* the latest test may fail */
    const char *refusal;
};

static const char *const skipped_statuses[] = {"skipped", "notrun",     "disabled", "ignored",
                                               "pending", "suppressed", NULL};
static const char *const failed_statuses[] = {"fail", "failed", "failure", "error", NULL};

static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2) {
        if (text_is(attributes[0], name))
            return attributes[1];
    }
    return "";
}

static void refuse(struct reader *reader, const char *why)
{
    reader->refusal = why;
    XML_StopParser(reader->parser, false);
}

static struct reported *latest(const struct reader *reader)
{
    return &reader->report->items[reader->report->count - 1];
}

static void open_suite(struct element *suite, const struct element *parent, const char **attributes)
{
    const char *name = attribute(attributes, "name"), *file = attribute(attributes, "file");
    suite->kind = SUITE;
    /* PHPUnit names a suite by the path of its settings. */
    suite->suites = report_name(parent->suites, *name == '/' ? "" : name);
    suite->file = report_name("", *file ? file : parent->file);
    suite->counts_failures = strtol(attribute(attributes, "failures"), NULL, 10) > 0 ||
                             strtol(attribute(attributes, "errors"), NULL, 10) > 0;
}

static void open_case(struct reader *reader, const struct element *suite, const char **attributes)
{
    const char *name = attribute(attributes, "name"), *class = attribute(attributes, "classname");
    const char *file = *attribute(attributes, "file") ? attribute(attributes, "file") : suite->file;
    const char *status = attribute(attributes, "status");
    /* Surefire may name a suite after whichever of its nested classes ran last. */
    bool stands_alone = strpbrk(class, "./\\$:") && !strchr(class, ' ');
    auto_free char *group = stands_alone || text_is(class, suite->suites)
                                ? report_name("", class)
                                : report_name(suite->suites, text_is(class, name) ? "" : class);
    auto_free char *whole = report_name(group, name);
    enum report_result result = REPORT_PASSED;
    if (text_among(status, failed_statuses))
        result = REPORT_FAILED;
    else if (text_among(status, skipped_statuses))
        result = REPORT_SKIPPED;
    report_add(reader->report, whole, result, *file ? file : NULL);
}

static void collect(struct reader *reader, const char *text, size_t length)
{
    if (reader->collecting && reader->collecting->length < REPORT_LONGEST_OUTPUT)
        buffer_add(reader->collecting, text, length);
}

/* Surefire's flakyFailure and rerunFailure are other attempts: `failure` is there if all failed. */
static void open_in_case(struct reader *reader, const char *tag, const char **attributes)
{
    struct reported *test = latest(reader);
    if (text_is(tag, "failure") || text_is(tag, "error")) {
        const char *message = attribute(attributes, "message");
        test->result = REPORT_FAILED;
        reader->collecting = &reader->failure;
        collect(reader, message, strlen(message));
        collect(reader, "\n", *message ? 1 : 0);
    } else if (text_is(tag, "skipped")) {
        reader->to_do |= text_is(attribute(attributes, "type"), "todo");
        test->result = test->result == REPORT_FAILED ? REPORT_FAILED : REPORT_SKIPPED;
    } else if (text_is(tag, "system-out") || text_is(tag, "system-err")) {
        reader->collecting = &reader->printed;
    }
}

static void on_open(void *context, const char *tag, const char **attributes)
{
    struct reader *reader = context;
    bool is_suite = text_is(tag, "testsuite"), is_list = text_is(tag, "testsuites");
    if (reader->depth + 1 == DEEPEST)
        refuse(reader, "its elements are nested too deeply");
    else if (!reader->depth && !is_suite && !is_list)
        refuse(reader, "it does not start with <testsuites> or <testsuite>");
    if (reader->refusal)
        return;

    const struct element *parent = &reader->open[reader->depth];
    struct element *element = &reader->open[++reader->depth];
    *element = (struct element){.tests_before = reader->report->count};
    if (parent->kind == SUITE && (is_suite || is_list)) {
        open_suite(element, parent, attributes);
        if (is_list)
            replace_text(&element->suites, copy_text(parent->suites));
    } else if (parent->kind == SUITE && text_is(tag, "testcase")) {
        element->kind = CASE;
        open_case(reader, parent, attributes);
    } else if (parent->kind == SUITE && (text_is(tag, "failure") || text_is(tag, "error"))) {
        element->kind = CASE;
        report_add(reader->report, parent->suites, REPORT_FAILED, NULL);
        open_in_case(reader, tag, attributes);
    } else if (parent->kind == CASE && !reader->collecting) {
        element->kind = OUTPUT;
        open_in_case(reader, tag, attributes);
    }
}

static void close_case(struct reader *reader)
{
    struct reported *test = latest(reader);
    if (reader->to_do)
        test->result = REPORT_SKIPPED;
    report_add_output(test, buffer_text(&reader->failure), reader->failure.length);
    report_add_output(test, buffer_text(&reader->printed), reader->printed.length);
    buffer_free(&reader->failure);
    buffer_free(&reader->printed);
    reader->to_do = false;
}

static void drop_element(struct reader *reader)
{
    struct element *element = &reader->open[reader->depth--];
    free(element->suites);
    free(element->file);
}

static void on_close(void *context, const char *tag)
{
    (void)tag;
    struct reader *reader = context;
    const struct element *element = &reader->open[reader->depth];
    if (reader->refusal)
        return;
    if (element->kind != OTHER)
        reader->collecting = NULL;
    if (element->kind == CASE)
        close_case(reader);
    /* A suite that could not be loaded. */
    if (element->counts_failures && element->tests_before == reader->report->count)
        report_add(reader->report, element->suites, REPORT_FAILED, NULL);
    drop_element(reader);
}

static void on_text(void *context, const char *text, int length)
{
    collect(context, text, (size_t)length);
}

static void on_doctype(void *context, const char *name, const char *system_id,
                       const char *public_id, int has_declarations)
{
    (void)name, (void)system_id, (void)public_id;
    if (has_declarations)
        refuse(context, "it has declarations of its own");
}

static bool is_forbidden(unsigned long character)
{
    if (character < ' ')
        return character != '\t' && character != '\n' && character != '\r';
    return (character >= 0xd800 && character <= 0xdfff) || character == 0xfffe ||
           character == 0xffff;
}

/* The length of a character that XML forbids, written out or as a reference; else 0. */
static size_t forbidden_length(const char *text)
{
    if (text_starts(text, "&#")) {
        char *end;
        bool in_hex = text[2] == 'x';
        unsigned long character = strtoul(text + 2 + in_hex, &end, in_hex ? 16 : 10);
        return *end == ';' && is_forbidden(character) ? (size_t)(end + 1 - text) : 0;
    }
    uint32_t character = ' ';
    size_t length = utf8_decode(text, strnlen(text, sizeof(character)), &character);
    return is_forbidden(character) ? length : 0;
}

/* Many runners copy a test's output as it is, with the escapes that colour it. */
static void replace_forbidden(const char *text, struct buffer *out)
{
    const char *kept = text;
    while (*text) {
        size_t length = *text >= ' ' && *text <= '~' && *text != '&' ? 0 : forbidden_length(text);
        if (length) {
            buffer_add(out, kept, (size_t)(text - kept));
            buffer_add_text(out, UTF8_REPLACEMENT);
            kept = text + length;
        }
        text += length ? length : 1;
    }
    buffer_add_text(out, kept);
}

int junit_read(const char *text, struct report *report, struct error *err)
{
    auto_buffer struct buffer clean = {0};
    replace_forbidden(text, &clean);
    if (clean.length > INT_MAX)
        return error_set(err, "it is too large");

    char none[] = "";
    struct reader reader = {.parser = must(XML_ParserCreate("UTF-8")), .report = report};
    reader.open[0] = (struct element){.kind = SUITE, .suites = none, .file = none};
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, on_open, on_close);
    XML_SetCharacterDataHandler(reader.parser, on_text);
    /* Expat itself opens nothing, so with this there is no entity of either kind. */
    XML_SetStartDoctypeDeclHandler(reader.parser, on_doctype);

    int status = 0;
    if (XML_Parse(reader.parser, buffer_text(&clean), (int)clean.length, true) != XML_STATUS_OK) {
        const char *why = XML_ErrorString(XML_GetErrorCode(reader.parser));
        status = error_set(err, "line %lu: %s", XML_GetCurrentLineNumber(reader.parser),
                           reader.refusal ? reader.refusal : why);
    }
    while (reader.depth) {
        if (reader.open[reader.depth].kind == CASE) {
            latest(&reader)->result = REPORT_FAILED;
            close_case(&reader);
        }
        drop_element(&reader);
    }
    XML_ParserFree(reader.parser);
    return status;
}
