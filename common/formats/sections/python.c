/* The functions, classes and docstrings of a Python source. A section is made of whole lines. */
#include <string.h>

#include "common/formats/sections/readers.h"

#define BLANK " \t\r\f"

static const char *string_end(const char *at)
{
    const char quote = *at, triple[] = {quote, quote, quote, '\0'};
    bool is_long = text_starts(at, triple);
    for (at += is_long ? 3 : 1; *at && (is_long || *at != '\n'); at++) {
        if (is_long ? text_starts(at, triple) : *at == quote)
            return at + (is_long ? 3 : 1);
        at += *at == '\\' && at[1];
    }
    return at;
}

/* Of a logical line, with its newline. */
static const char *line_end(const char *at)
{
    for (size_t depth = 0; *at && (depth || *at != '\n');) {
        depth += strchr("([{", *at) != NULL;
        depth -= depth && strchr(")]}", *at);
        if (*at == '\\')
            at += text_starts(at, "\\\r\n") ? 3 : 2;
        else
            at = strchr("\"'", *at) ? string_end(at) : *at == '#' ? strchrnul(at, '\n') : at + 1;
    }
    return at + (*at != '\0');
}

static const char *skip_empty_lines(const char *line)
{
    while (*line && strchr("#\n", line[strspn(line, BLANK)]))
        line = line_end(line);
    return line;
}

/* Of a line and all that is indented beneath it. */
static const char *block_end(const char *line)
{
    const char *end = line_end(line);
    for (const char *next; strspn(next = skip_empty_lines(end), BLANK) > strspn(line, BLANK);)
        end = line_end(next);
    return end;
}

/* An example runs from a prompt to an empty line. */
static char *examples_in(const char *line, const char *end)
{
    struct buffer examples = {0};
    bool within = false;
    for (const char *next; line < end; line = next) {
        next = strchr(line, '\n') + 1;
        within = span_has(line, next, ">>>") || (within && line[strspn(line, BLANK)] != '\n');
        if (within)
            buffer_add(&examples, line, (size_t)(next - line));
    }
    return buffer_take(&examples);
}

static void read_docstring(struct section *parent, const char *text, const char *line)
{
    const char *first = line + strspn(line, BLANK), *quote = first + strspn(first, "rRuU");
    if (*quote != '"' && *quote != '\'')
        return;
    const char *end = line_end(line);
    struct section *doc =
        section_add(parent, copy_text("__doc__"), (size_t)(line - text), (size_t)(end - text));
    doc->leads = true;
    doc->gist = examples_in(line, end);
    doc->chosen = *doc->gist != '\0';
    if (doc->chosen)
        doc->stand_in = format("%.*s\"\"\"Documented.\"\"\"\n", (int)(first - line), line);
}

/* "def name", "class name" or "__main__"; NULL for any other line. */
static char *key_of(const char *first)
{
    if (text_starts(first, "if __name__"))
        return copy_text("__main__");
    first += text_starts(first, "async ") ? strlen("async ") : 0;
    if (!text_starts(first, "def ") && !text_starts(first, "class "))
        return NULL;
    return copy_span(first, strcspn(first, "([:\n"));
}

static bool is_test(const struct section *section, const char *text)
{
    const char *start = text + section->start, *end = text + section->end;
    if (text_is(section->key, "__main__"))
        return span_has(start, end, "test") || span_has(start, end, "assert ");
    return text_starts(section->key, "def test") || text_is(section->key, "def load_tests") ||
           span_has(start, text + section->open, "TestCase") ||
           span_has(start, text + section->open, "pytest.fixture") ||
           (text_starts(section->key, "class ") && span_has(start, end, "def test_"));
}

static void read_block(struct section *parent, const char *text, int depth)
{
    const char *limit = text + parent->close, *line = skip_empty_lines(text + parent->open);
    const char *decorated = NULL;
    if (line < limit)
        read_docstring(parent, text, line);
    for (const char *end; line < limit; line = skip_empty_lines(end)) {
        const char *first = line + strspn(line, BLANK), *start = decorated ? decorated : line;
        char *key = key_of(first);
        decorated = *first == '@' ? start : NULL;
        end = key ? block_end(line) : line_end(line);
        if (!key)
            continue;
        struct section *child =
            section_add(parent, key, (size_t)(start - text), (size_t)(end - text));
        child->open = (size_t)(line_end(line) - text);
        child->chosen = depth == 0 && is_test(child, text);
        if (!child->chosen && depth < SECTIONS_DEEPEST)
            read_block(child, text, depth + 1);
    }
}

bool sections_read_python(struct section *root, const char *text)
{
    read_block(root, text, 0);
    return true;
}
