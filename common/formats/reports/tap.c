#include "common/formats/reports/tap.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DEEPEST 32
#define INDENT 4
#define NONE SIZE_MAX

/* The tests at one depth of indentation. */
struct level {
    size_t first; /* the index of its first test, subtests included */
    size_t ran;
    uint64_t planned;
    bool has_plan;
    char *waiting; /* the line of a test that ends in "{", whose subtests follow it */
};

struct reader {
    struct report *report;
    struct level levels[DEEPEST];
    size_t depth;
    size_t yaml_indent; /* of the block that we are in, or NONE */
    bool after_test;    /* comments are about the latest test */
};

static void trim_end(char *text)
{
    for (size_t length = strlen(text); length && isspace((unsigned char)text[length - 1]);)
        text[--length] = '\0';
}

static bool starts_with_word(const char *text, const char *word)
{
    return text_starts(text, word) && strchr(" \t", text[strlen(word)]);
}

static bool is_switched_off(const char *comment)
{
    comment += strspn(comment, " \t");
    return !strncasecmp(comment, "skip", 4) ||
           (!strncasecmp(comment, "todo", 4) && !isalnum((unsigned char)comment[4]));
}

/* Bats adds " in 12ms". */
static void drop_duration(char *name)
{
    char *last = strrchr(name, ' ');
    size_t digits = last ? strspn(last + 1, "0123456789") : 0;
    if (digits && text_is(last + 1 + digits, "ms") && last - name > 3 &&
        text_starts(last - 3, " in"))
        last[-3] = '\0';
}

/* Reads what follows the number. A "#" that starts no directive is part of the description. */
static char *read_description(const char *text, bool *switched_off)
{
    auto_buffer struct buffer description = {0};
    text += strspn(text, " \t");
    text += starts_with_word(text, "-");
    bool timed = false;
    for (; *text && !*switched_off; text++) {
        if (*text == '\\' && (text[1] == '#' || text[1] == '\\')) {
            text++;
        } else if (*text == '#') {
            *switched_off = is_switched_off(text + 1);
            timed |= text_starts(text, "# time=");
        }
        if (!*switched_off && !timed)
            buffer_add_byte(&description, *text);
    }
    char *name = text_trim(buffer_text(&description));
    drop_duration(name);
    return name;
}

static bool meets_plan(const struct level *level)
{
    return !level->has_plan || level->planned == level->ran;
}

static void drop_level(struct reader *reader)
{
    free(reader->levels[reader->depth].waiting);
    reader->levels[reader->depth--] = (struct level){0};
}

static void descend_to(struct reader *reader, size_t depth)
{
    while (reader->depth < depth)
        reader->levels[++reader->depth].first = reader->report->count;
}

/* Gives the tests that are deeper than `depth` to their parent. False if they broke a plan. */
static bool adopt_subtests(struct reader *reader, size_t depth, const char *parent, bool excused)
{
    size_t first = reader->depth > depth ? reader->levels[depth + 1].first : NONE;
    for (size_t i = first; i < reader->report->count; i++) {
        struct reported *test = &reader->report->items[i];
        replace_text(&test->name, report_name(parent, test->name));
        if (excused && test->result == REPORT_FAILED) {
            test->result = REPORT_SKIPPED;
            free_at(&test->output);
        }
    }
    bool met = true;
    for (; reader->depth > depth; drop_level(reader))
        met &= meets_plan(&reader->levels[reader->depth]);
    return met;
}

static void read_test(struct reader *reader, size_t depth, const char *line)
{
    struct level *level = &reader->levels[depth];
    bool passed = text_starts(line, "ok"), switched_off = false;
    const char *rest = strstr(line, "ok") + strlen("ok");
    rest += strspn(rest, " \t");
    size_t digits = strspn(rest, "0123456789");
    auto_free char *name =
        read_description(strchr(" \t", rest[digits]) ? rest + digits : rest, &switched_off);
    level->ran++;
    if (!*name)
        replace_text(&name, format("%zu", level->ran));

    bool met = adopt_subtests(reader, depth, name, switched_off);
    enum report_result result = passed && met ? REPORT_PASSED : REPORT_FAILED;
    struct reported *test =
        report_add(reader->report, name, switched_off ? REPORT_SKIPPED : result, NULL);
    const char *unmet = met ? "" : "Its subtests did not meet their plan.";
    report_add_output(test, unmet, strlen(unmet));
    reader->after_test = true;
}

static void read_waiting(struct reader *reader, size_t depth)
{
    auto_free char *line = take(reader->levels[depth].waiting);
    if (line)
        read_test(reader, depth, line);
}

static void read_test_line(struct reader *reader, size_t depth, const char *line)
{
    descend_to(reader, depth);
    read_waiting(reader, depth);
    if (text_ends(line, " {"))
        reader->levels[depth].waiting = copy_span(line, strlen(line) - strlen(" {"));
    else
        read_test(reader, depth, line);
}

static void read_plan(struct reader *reader, size_t depth, const char *count)
{
    char *end;
    unsigned long planned = strtoul(count, &end, 10);
    if (!isdigit((unsigned char)*count) || !strchr("#", end[strspn(end, " \t")]))
        return;
    descend_to(reader, depth);
    reader->levels[depth].has_plan = true;
    reader->levels[depth].planned += planned < UINT32_MAX ? planned : UINT32_MAX;
    reader->after_test = false;
}

static void explain_latest(struct reader *reader, const char *line)
{
    struct report *report = reader->report;
    if (reader->after_test)
        report_add_output(&report->items[report->count - 1], line, strlen(line));
}

static bool read_yaml(struct reader *reader, const char *line, size_t indent)
{
    if (reader->yaml_indent == NONE) {
        if (!indent || !text_is(line + indent, "---"))
            return false;
        reader->yaml_indent = indent;
    } else if (line[indent] && indent < reader->yaml_indent) {
        reader->yaml_indent = NONE;
        return false;
    } else if (indent == reader->yaml_indent && text_is(line + indent, "...")) {
        reader->yaml_indent = NONE;
    } else if (line[indent]) {
        explain_latest(reader, line + reader->yaml_indent);
    }
    return true;
}

static int read_line(struct reader *reader, char *line, struct error *err)
{
    trim_end(line);
    size_t indent = strspn(line, " "), depth = indent / INDENT;
    const char *text = line + indent;
    if (read_yaml(reader, line, indent))
        return 0;
    if (text_starts(text, "# Subtest"))
        reader->after_test = false;
    else if (*text == '#')
        explain_latest(reader, text);
    if (indent % INDENT || depth >= DEEPEST)
        return 0;

    if (!strncasecmp(text, "Bail out!", strlen("Bail out!")))
        return error_set(err, "%.200s", text);
    if (starts_with_word(text, "ok") || starts_with_word(text, "not ok"))
        read_test_line(reader, depth, text);
    else if (text_starts(text, "1.."))
        read_plan(reader, depth, text + strlen("1.."));
    else if (text_is(text, "}"))
        read_waiting(reader, depth);
    return 0;
}

static int check_end(struct reader *reader, struct error *err)
{
    const struct level *top = &reader->levels[0];
    if (reader->depth && reader->levels[1].first < reader->report->count)
        return error_set(err, "it ends within a subtest");
    read_waiting(reader, 0);
    if (!top->has_plan)
        return error_set(err, top->ran ? "it has no plan" : "it is neither JUnit XML nor TAP");
    if (!meets_plan(top))
        return error_set(err, "its plan is for %ju, but it has %zu test%s", (uintmax_t)top->planned,
                         top->ran, plural(top->ran));
    return 0;
}

int tap_read(const char *text, struct report *report, struct error *err)
{
    struct reader reader = {.report = report, .yaml_indent = NONE};
    int status = 0;
    while (*text && status == 0) {
        auto_free char *line = report_take_line(&text);
        status = read_line(&reader, line, err);
    }
    if (status == 0)
        status = check_end(&reader, err);
    while (reader.depth)
        drop_level(&reader);
    free(reader.levels[0].waiting);
    report_number_repeats(report);
    return status;
}
