/* The tables and pairs of TOML and INI files. A section is made of whole lines. */
#include <string.h>

#include "common/formats/sections/readers.h"

static const char *next_line(const char *at)
{
    at = strchrnul(at, '\n');
    return at + (*at != '\0');
}

/* Pairs go in the latest table. Those before any header have one with no name. */
static void add_pair(struct section *root, char *key, const char *text, size_t start, size_t end)
{
    struct section *table = &root->items[root->count - 1];
    struct section *pair = section_add(table, key, start, end);
    table->close = table->end = end;
    if (text_is(key, "name") || text_is(key, "path"))
        pair->stand_in = copy_span(text + start, end - start);
}

static const char *string_end(const char *at)
{
    const char quote = *at, triple[] = {quote, quote, quote, '\0'};
    bool is_long = text_starts(at, triple);
    for (at += is_long ? 3 : 1; *at; at++) {
        if (is_long ? text_starts(at, triple) && at[3] != quote : *at == quote)
            return at + (is_long ? 3 : 1);
        at += quote == '"' && *at == '\\' && at[1];
    }
    return at;
}

static const char *statement_end(const char *at)
{
    for (size_t depth = 0; *at && (depth || *at != '\n');) {
        depth += *at == '[' || *at == '{';
        depth -= depth && (*at == ']' || *at == '}');
        at = strchr("\"'", *at) ? string_end(at) : *at == '#' ? strchrnul(at, '\n') : at + 1;
    }
    return next_line(at);
}

static char *read_dotted_key(const char *at)
{
    struct buffer key = {0};
    for (at += strspn(at, "[ \t"); *at && !strchr("=]\n", *at);) {
        const char *end = strchr("\"'", *at) ? string_end(at) : at + 1;
        for (bool quoted = end > at + 1; at < end; at++) {
            if (!strchr(quoted ? "\"'" : " \t", *at))
                buffer_add_byte(&key, (char)(*at == '.' && !quoted ? '/' : *at));
        }
    }
    return buffer_take(&key);
}

bool sections_read_toml(struct section *root, const char *text)
{
    section_add(root, copy_text(""), 0, 0);
    for (const char *line = text, *end; *line; line = end) {
        const char *first = line + strspn(line, " \t\r\xef\xbb\xbf");
        end = statement_end(first);
        if (strchr("#\n", *first))
            continue;
        char *key = read_dotted_key(first);
        if (*first == '[')
            section_add(root, key, (size_t)(line - text), (size_t)(end - text));
        else
            add_pair(root, key, text, (size_t)(line - text), (size_t)(end - text));
        /* An escape can spell any key. */
        if (strstr(key, "\\u") || strstr(key, "\\U") || strstr(key, "\\x"))
            return false;
    }
    return true;
}

/* Python ends a line at each of these. */
static bool has_odd_line_end(const char *text)
{
    for (const char *at = text; (at = strchr(at, '\r')); at++) {
        if (at[1] != '\n')
            return true;
    }
    return strpbrk(text, "\v\f\x1c\x1d\x1e") || strstr(text, "\xc2\x85") ||
           strstr(text, "\xe2\x80\xa8") || strstr(text, "\xe2\x80\xa9");
}

static char *trimmed_up_to(const char *at, const char *stops)
{
    auto_free char *text = copy_span(at, strcspn(at, stops));
    return text_trim(text);
}

bool sections_read_ini(struct section *root, const char *text)
{
    section_add(root, copy_text(""), 0, 0);
    for (const char *line = text; *line; line = next_line(line)) {
        struct section *table = &root->items[root->count - 1];
        const char *first = line + strspn(line, " \t\r");
        size_t start = (size_t)(line - text), end = (size_t)(next_line(line) - text);
        if (strchr("#;\n", *first))
            continue;
        if (first > line && table->count) {
            struct section *pair = &table->items[table->count - 1];
            table->close = table->end = pair->open = pair->close = pair->end = end;
        } else if (*first == '[') {
            section_add(root, trimmed_up_to(first + 1, "]\n"), start, end);
        } else {
            add_pair(root, trimmed_up_to(first, "=:\n"), text, start, end);
        }
    }
    return !has_odd_line_end(text) && !text_starts(text, "\xef\xbb\xbf");
}
