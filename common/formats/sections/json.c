/* The members of a JSON object. A section has the space before it, and no comma. */
#include "common/json.h"

#include <string.h>

#include "common/formats/sections/readers.h"

#define SPACE " \t\r\n"
#define LEVELS 2

static const char *token_end(const char *at)
{
    if (*at != '"')
        return at + (strchr("{}[]:,", *at) ? 1 : strcspn(at, "{}[]:,\"" SPACE));
    for (at++; *at && *at != '"'; at++)
        at += *at == '\\' && at[1];
    return at + (*at != '\0');
}

/* Appends a value without its white space, and gives its end. */
static const char *read_value(const char *at, struct buffer *gist)
{
    size_t depth = 0;
    do {
        at += strspn(at, SPACE);
        if (!*at)
            break;
        depth += *at == '{' || *at == '[';
        depth -= *at == '}' || *at == ']';
        const char *end = token_end(at);
        buffer_add(gist, at, (size_t)(end - at));
        at = end;
    } while (depth);
    return at;
}

/* `object` is what the text from `at` was parsed to, and has the keys without their escapes. */
static void read_members(struct section *parent, const cJSON *object, const char *text,
                         const char *at, int levels)
{
    at = strchr(at, '{') + 1;
    parent->open = parent->close = (size_t)(at - text);
    json_each (member, object) {
        const char *start = parent->count ? strchr(at, ',') + 1 : at;
        const char *value = strchr(token_end(strchr(start, '"')), ':') + 1;
        struct buffer gist = {0};
        at = read_value(value, &gist);
        parent->close = (size_t)(at - text);
        struct section *child =
            section_add(parent, copy_text(member->string), (size_t)(start - text), parent->close);
        child->gist = buffer_take(&gist);
        if (levels > 1 && cJSON_IsObject(member))
            read_members(child, member, text, value, levels - 1);
    }
}

bool sections_read_json(struct section *root, const char *text)
{
    auto_error struct error err = {0};
    auto_json cJSON *json = json_parse_with_repeats(text, strlen(text), JSON_LOSSY, &err);
    if (!cJSON_IsObject(json))
        return false;
    read_members(root, json, text, text, LEVELS);
    return true;
}

void json_mend_commas(const char *text, struct buffer *out)
{
    bool after_value = false;
    for (const char *at = text; *at;) {
        const char *token = at + strspn(at, "," SPACE), *end = *token ? token_end(token) : token;
        if (after_value && !strchr("}]:", *token))
            buffer_add_byte(out, ',');
        for (; at < end; at++) {
            if (*at != ',' || at >= token)
                buffer_add_byte(out, *at);
        }
        after_value = !strchr("{[:", *token);
    }
}
