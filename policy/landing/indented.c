/* Outlines lock files that have one "KEY:" or "KEY: VALUE" to a line, nested by two spaces. Yarn 1
 * leaves out the colon before a value. */
#include <string.h>

#include "common/text.h"
#include "policy/landing/outline.h"
#include "policy/landing/tokens.h"

#define INDENT 2

static bool is_quote(char byte)
{
    return byte == '"' || byte == '\'';
}

/* Leaves the place with `depth` keys. Returns false if it had fewer. */
static bool place_leave(struct buffer *place, size_t depth)
{
    const char *start = buffer_text(place), *end = start;
    for (; depth && *end; depth--)
        end = strchrnul(end + 1, '/');
    buffer_resize(place, (size_t)(end - start));
    return depth == 0;
}

static size_t key_length(const char *line)
{
    if (text_ends(line, ":"))
        return strlen(line) - 1;
    const char *closer = is_quote(*line) ? strchrnul(line + 1, *line) : line;
    const char *end = strchrnul(closer, ' ');
    return (size_t)(end - line) - (end[-1] == ':');
}

static bool outline_scalar(struct cursor *cursor, shape *expected)
{
    const char *value = cursor->at;
    size_t length = strlen(value);
    if (!is_quote(*value)) {
        /* To YAML, a bare "*" or ">1" is not a range but syntax. */
        bool plain = strspn(value, ALPHANUMERIC "^~{") > 0;
        outline_value(cursor->out, value, length, plain ? expected : NULL);
        return true;
    }
    /* A string that runs on would make the next lines look like entries. */
    if (length < 2 || value[length - 1] != *value)
        return false;
    buffer_add_byte(cursor->out, *value);
    outline_value(cursor->out, value + 1, length - 2, expected);
    return true;
}

static bool outline_line(const char *line, const struct rule *rules, struct buffer *place,
                         struct buffer *out)
{
    struct cursor cursor = {line, out};
    size_t indent = strspn(line, " ");
    keep_to(&cursor, line + indent);
    if (!*cursor.at || *cursor.at == '#')
        return keep(&cursor, cursor.at);
    size_t length = key_length(cursor.at);
    if (!place_leave(place, indent / INDENT) || !place_enter(place, cursor.at, length))
        return false;
    const struct rule *rule = rule_for(rules, place);
    outline_value(out, cursor.at, length, rule->key);
    cursor.at += length;
    keep_any(&cursor, ": ");
    return outline_scalar(&cursor, rule->value);
}

bool outline_indented(const char *text, const struct rule *rules, struct buffer *out)
{
    auto_buffer struct buffer place = {0};
    for (struct cursor cursor = {text, out}; *cursor.at; keep(&cursor, "\n")) {
        size_t length = strcspn(cursor.at, "\n");
        auto_free char *line = copy_span(cursor.at, length);
        if (!outline_line(line, rules, &place, out))
            return false;
        cursor.at += length;
    }
    return true;
}
