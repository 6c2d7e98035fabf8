/* Outlines JSON. Layout is left out, but not the order of keys, which "exports" depends on. */
#include "common/json.h"

#include <string.h>

#include "policy/landing/outline.h"

static bool outline_tree(const cJSON *value, const struct rule *rules, struct buffer *place,
                         struct buffer *out)
{
    size_t parent = place->length;
    if (value->string && !place_enter(place, value->string, strlen(value->string)))
        return false;
    buffer_format(out, "%d %a %s%c", value->type, value->valuedouble,
                  value->string ? value->string : "", OUTLINE_BREAK);
    if (cJSON_IsString(value))
        outline_value(out, value->valuestring, strlen(value->valuestring),
                      rule_for(rules, place)->value);
    json_each (member, value) {
        if (!outline_tree(member, rules, place, out))
            return false;
    }
    buffer_add_byte(out, OUTLINE_BREAK);
    buffer_resize(place, parent);
    return true;
}

bool outline_json(const char *text, const struct rule *rules, struct buffer *out)
{
    auto_error struct error err = {0};
    auto_buffer struct buffer place = {0};
    auto_json cJSON *root = json_parse(text, strlen(text), JSON_EXACT, &err);
    return cJSON_IsObject(root) && outline_tree(root, rules, &place, out);
}
