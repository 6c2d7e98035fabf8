/* Outlines TOML. It follows the grammar, not the lines, so that neither a string nor a list can
 * pass for the header of a table. */
#include <string.h>

#include "policy/landing/outline.h"
#include "policy/landing/tokens.h"

#define DEEPEST 32

struct reader {
    struct cursor cursor;
    const struct rule *rules;
    struct buffer *place;
};

/* White space, line breaks and comments. */
static void keep_gap(struct cursor *cursor)
{
    keep_any(cursor, " \t\n");
    while (*cursor->at == '#') {
        keep_to(cursor, strchrnul(cursor->at, '\n'));
        keep_any(cursor, " \t\n");
    }
}

/* Where the string that `text` is inside is closed, or NULL. */
static const char *closing_quote(const char *text, const char *quote)
{
    size_t length = strlen(quote);
    for (; *text && (length > 1 || *text != '\n'); text++) {
        /* In a multi-line string, quotes just before the last three are part of the text. */
        if (strncmp(text, quote, length) == 0 && (length == 1 || text[length] != *quote))
            return text;
        text += *quote == '"' && text[0] == '\\' && text[1];
    }
    return NULL;
}

static const char *keep_opening_quote(struct cursor *cursor)
{
    static const char *const quotes[] = {"\"\"\"", "'''", "\"", "'", NULL};
    const char *const *quote = quotes;
    while (*quote && !keep(cursor, *quote))
        quote++;
    return *quote;
}

/* Reads a string, or else a bare run of `bytes`. Gives the text inside, or NULL. */
static const char *read_scalar(struct cursor *cursor, const char *bytes, shape *expected,
                               size_t *length)
{
    const char *quote = keep_opening_quote(cursor), *start = cursor->at;
    const char *end = quote ? closing_quote(start, quote) : start + strspn(start, bytes);
    if (!end || (!quote && end == start))
        return NULL;
    *length = (size_t)(end - start);
    outline_value(cursor->out, start, *length, expected);
    cursor->at = end;
    keep(cursor, quote ? quote : "");
    return start;
}

/* Adds each part of a dotted key to the place. */
static bool read_key(struct reader *reader)
{
    do {
        size_t length;
        keep_any(&reader->cursor, " \t");
        const char *key = read_scalar(&reader->cursor, ALPHANUMERIC "-_", NULL, &length);
        if (!key || !place_enter(reader->place, key, length))
            return false;
        keep_any(&reader->cursor, " \t");
    } while (keep(&reader->cursor, "."));
    return true;
}

static bool read_value(struct reader *reader, int depth);

static bool read_pair(struct reader *reader, int depth)
{
    size_t table = reader->place->length;
    if (!read_key(reader) || !keep(&reader->cursor, "="))
        return false;
    keep_any(&reader->cursor, " \t");
    bool read = read_value(reader, depth);
    buffer_resize(reader->place, table);
    return read;
}

static bool read_members(struct reader *reader, bool (*read_member)(struct reader *, int),
                         const char *closer, int depth)
{
    do {
        keep_gap(&reader->cursor);
        if (*reader->cursor.at == *closer)
            break;
        if (depth > DEEPEST || !read_member(reader, depth + 1))
            return false;
        keep_gap(&reader->cursor);
    } while (keep(&reader->cursor, ","));
    return keep(&reader->cursor, closer);
}

static bool read_value(struct reader *reader, int depth)
{
    if (keep(&reader->cursor, "["))
        return read_members(reader, read_value, "]", depth);
    if (keep(&reader->cursor, "{"))
        return read_members(reader, read_pair, "}", depth);
    size_t length;
    shape *expected = rule_for(reader->rules, reader->place)->value;
    return read_scalar(&reader->cursor, ALPHANUMERIC "+-_.:", expected, &length) != NULL;
}

static bool read_statement(struct reader *reader)
{
    if (!keep(&reader->cursor, "["))
        return read_pair(reader, 0);
    const char *closer = keep(&reader->cursor, "[") ? "]]" : "]";
    buffer_resize(reader->place, 0);
    return read_key(reader) && keep(&reader->cursor, closer);
}

bool outline_toml(const char *text, const struct rule *rules, struct buffer *out)
{
    auto_buffer struct buffer place = {0};
    struct reader reader = {{text, out}, rules, &place};
    for (keep_gap(&reader.cursor); *reader.cursor.at; keep_gap(&reader.cursor)) {
        if (!read_statement(&reader))
            return false;
    }
    return true;
}
