/* Holding each answer that a test gets to the OpenAPI file. */
#include <fnmatch.h>
#include <string.h>

#include "tests/system/serve/client.h"

EMBED(described_api, "docs/openapi.json");

static const cJSON *follow(const cJSON *root, const cJSON *node)
{
    auto_strings struct strings steps = {0};
    strings_split(&steps, json_text(node, "$ref", ""), '/');
    strings_each (step, &steps)
        node = text_is(step, "#") ? root : json_get(node, step);
    return node;
}

static bool is_among(const char *text, const cJSON *one_or_list)
{
    bool found = text_is(cJSON_GetStringValue(one_or_list), text);
    json_each (item, one_or_list)
        found |= text_is(item->valuestring, text);
    return found;
}

static const char *type_of(const cJSON *value)
{
    return cJSON_IsNull(value)     ? "null"
           : cJSON_IsString(value) ? "string"
           : cJSON_IsBool(value)   ? "boolean"
           : cJSON_IsNumber(value) ? "integer"
           : cJSON_IsArray(value)  ? "array"
                                   : "object";
}

static void check(const cJSON *root, const cJSON *schema, const cJSON *value, const char *name)
{
    schema = follow(root, schema);
    cr_assert(is_among(type_of(value), json_get(schema, "type")), "%s is %s", name, type_of(value));
    cr_assert(!json_get(schema, "enum") || is_among(value->valuestring, json_get(schema, "enum")),
              "%s is %s", name, value->valuestring);
    json_each (key, cJSON_IsObject(value) ? json_get(schema, "required") : NULL)
        cr_assert(cJSON_HasObjectItem(value, key->valuestring), "%s lacks %s", name,
                  key->valuestring);
    json_each (member, value) {
        const char *key = member->string;
        const cJSON *own = key ? json_get(json_get(schema, "properties"), key) : NULL;
        own = own ? own : json_get(schema, key ? "additionalProperties" : "items");
        cr_assert(!cJSON_IsFalse(own), "%s has %s, which is not described", name, key);
        if (own)
            check(root, own, member, key ? key : name);
    }
}

static bool path_fits(const char *template, const char *path)
{
    auto_buffer struct buffer pattern = {0};
    for (const char *at = template; *at; at++) {
        buffer_add_text(&pattern, *at == '{' ? "?*" : (char[]){*at, '\0'});
        at = *at == '{' ? strchr(at, '}') : at;
    }
    auto_free char *bare = copy_span(path, strcspn(path, "?"));
    return fnmatch(pattern.data, bare,
                   FNM_PATHNAME | (text_ends(template, "{name}") ? FNM_LEADING_DIR : 0)) == 0;
}

void expect_described(const char *method, const char *path, const struct answer *answer)
{
    const cJSON *root = parsed(described_api), *operation = NULL;
    json_each (item, json_get(root, "paths")) {
        if (path_fits(item->string, path))
            operation = cJSON_GetObjectItem(item, method); /* in either case */
    }
    if (!operation) {
        cr_assert_geq(answer->status, 400, "%s %s is not described", method, path);
        return;
    }
    const cJSON *response =
        json_get(json_get(operation, "responses"), scratch_text("%d", answer->status));
    cr_assert_not_null(response, "%s %s is not said to give %d: %s", method, path, answer->status,
                       answer->body);
    const cJSON *content = NULL;
    json_each (type, json_get(follow(root, response), "content")) {
        if (strstr(answer->head, scratch_text("content-type: %s", type->string)))
            content = type;
    }
    cr_assert_not_null(content, "%s %s gave another type: %s", method, path, answer->head);
    if (answer->json)
        check(root, json_get(content, "schema"), answer->json, path);
}
