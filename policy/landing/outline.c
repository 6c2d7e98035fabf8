#include "policy/landing/outline.h"

#include <string.h>

#include "common/glob.h"
#include "common/text.h"

/* These bound the work of looking up a rule, which is done for every value. */
#define LONGEST_KEY 128
#define LONGEST_PLACE 512

void keep_to(struct cursor *cursor, const char *end)
{
    buffer_add(cursor->out, cursor->at, (size_t)(end - cursor->at));
    cursor->at = end;
}

bool keep(struct cursor *cursor, const char *literal)
{
    if (!text_starts(cursor->at, literal))
        return false;
    keep_to(cursor, cursor->at + strlen(literal));
    return true;
}

bool keep_any(struct cursor *cursor, const char *bytes)
{
    size_t length = strspn(cursor->at, bytes);
    keep_to(cursor, cursor->at + length);
    return length > 0;
}

bool blank(struct cursor *cursor, token *end_of)
{
    const char *end = end_of(cursor->at);
    if (!end)
        return false;
    buffer_add_byte(cursor->out, OUTLINE_BLANK);
    cursor->at = end;
    return true;
}

void outline_value(struct buffer *out, const char *value, size_t length, shape *expected)
{
    auto_free char *copy = copy_span(value, length);
    struct cursor cursor = {copy, out};
    size_t start = out->length;
    /* All of it: to npm, "1/tools" is a repository on GitHub and "2/tools" is another. */
    if (expected && expected(&cursor) && !*cursor.at)
        return;
    buffer_resize(out, start);
    buffer_add(out, value, length);
}

bool place_enter(struct buffer *place, const char *key, size_t length)
{
    buffer_add_byte(place, '/');
    /* A slash in a key must not pass for one between keys. */
    for (size_t i = length > LONGEST_KEY ? length - LONGEST_KEY : 0; i < length; i++)
        buffer_add_byte(place, (char)(key[i] == '/' ? '%' : key[i]));
    return place->length <= LONGEST_PLACE;
}

const struct rule *rule_for(const struct rule *rules, const struct buffer *place)
{
    while (rules->place && !glob_matches(rules->place, buffer_text(place)))
        rules++;
    return rules;
}
