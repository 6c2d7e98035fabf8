/* Reading and building JSON trees. */
#include "common/json.h"

#include <errno.h>
#include <stdlib.h>

/* Above this a double no longer holds every integer. */
#define LARGEST_INTEGER 9007199254740991.0

char *json_pack(const cJSON *value)
{
    return must(cJSON_PrintUnformatted(value));
}

cJSON *json_unpack(const char *text, struct error *err)
{
    errno = 0;
    cJSON *value = cJSON_ParseWithOpts(text, NULL, true);
    /* cJSON does not tell a lack of memory from a fault in the text. */
    if (errno == ENOMEM)
        return must(value);
    if (!value)
        error_set(err, "not valid JSON");
    return value;
}

void json_free(cJSON **value)
{
    cJSON_Delete(*value);
    *value = NULL;
}

cJSON *json_get(const cJSON *object, const char *key)
{
    cJSON *value = cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
    return cJSON_IsNull(value) ? NULL : value;
}

cJSON *json_first(const cJSON *list)
{
    return list ? list->child : NULL;
}

size_t json_count(const cJSON *list)
{
    return (size_t)cJSON_GetArraySize(list);
}

const char *json_text(const cJSON *object, const char *key, const char *fallback)
{
    const cJSON *value = json_get(object, key);
    return value && cJSON_IsString(value) ? value->valuestring : fallback;
}

char *json_copy_text(const cJSON *object, const char *key)
{
    const char *text = json_text(object, key, NULL);
    return text ? copy_text(text) : NULL;
}

static bool is_integer(const cJSON *value)
{
    return value && cJSON_IsNumber(value) && value->valuedouble <= LARGEST_INTEGER &&
           value->valuedouble >= -LARGEST_INTEGER &&
           value->valuedouble == (double)(int64_t)value->valuedouble;
}

int64_t json_integer(const cJSON *object, const char *key, int64_t fallback)
{
    const cJSON *value = json_get(object, key);
    return is_integer(value) ? (int64_t)value->valuedouble : fallback;
}

bool json_flag(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(json_get(object, key));
}

void json_strings(const cJSON *object, const char *key, struct strings *out)
{
    json_each (item, json_get(object, key)) {
        if (cJSON_IsString(item))
            strings_add(out, item->valuestring);
    }
}

static bool has_kind(const cJSON *value, enum json_kind kind)
{
    switch (kind) {
    case JSON_STRING:
        return cJSON_IsString(value);
    case JSON_INTEGER:
        return is_integer(value);
    case JSON_NUMBER:
        return cJSON_IsNumber(value);
    case JSON_BOOLEAN:
        return cJSON_IsBool(value);
    case JSON_OBJECT:
        return cJSON_IsObject(value);
    case JSON_LIST:
        return cJSON_IsArray(value);
    case JSON_STRING_LIST:
        json_each (item, value) {
            if (!cJSON_IsString(item))
                return false;
        }
        return cJSON_IsArray(value);
    }
    return false;
}

static int check_object(const cJSON *object, const struct json_field *fields, const char *path,
                        struct error *err);

static int check_field(const cJSON *value, const struct json_field *field, const char *path,
                       struct error *err)
{
    static const char *const kinds[] = {
        [JSON_STRING] = "a string",
        [JSON_INTEGER] = "a whole number",
        [JSON_NUMBER] = "a number",
        [JSON_BOOLEAN] = "true or false",
        [JSON_OBJECT] = "an object",
        [JSON_LIST] = "a list",
        [JSON_STRING_LIST] = "a list of strings",
    };
    if (!value)
        return field->optional ? 0 : error_set(err, "%s is missing", path);
    if (!has_kind(value, field->kind))
        return error_set(err, "%s must be %s", path, kinds[field->kind]);
    if (field->choices && !text_among(value->valuestring, field->choices)) {
        auto_buffer struct buffer choices = {0};
        for (const char *const *choice = field->choices; *choice; choice++)
            buffer_format(&choices, "%s%s", choices.length ? ", " : "", *choice);
        auto_free char *given = text_headline(value->valuestring, 60);
        return error_set(err, "%s is \"%s\", not one of %s", path, given, buffer_text(&choices));
    }
    if (!field->fields)
        return 0;
    if (field->kind == JSON_OBJECT)
        return check_object(value, field->fields, path, err);
    size_t index = 0;
    json_each (item, value) {
        auto_free char *item_path = format("%s[%zu]", path, index++);
        if (check_object(item, field->fields, item_path, err) < 0)
            return -1;
    }
    return 0;
}

static int check_object(const cJSON *object, const struct json_field *fields, const char *path,
                        struct error *err)
{
    if (!cJSON_IsObject(object))
        return error_set(err, "%s must be an object", *path ? path : "the value");
    for (const struct json_field *field = fields; field->key; field++) {
        auto_free char *field_path = format("%s%s%s", path, *path ? "." : "", field->key);
        if (check_field(json_get(object, field->key), field, field_path, err) < 0)
            return -1;
    }
    return 0;
}

int json_check(const cJSON *object, const struct json_field *fields, struct error *err)
{
    return check_object(object, fields, "", err);
}

cJSON *json_object(void)
{
    return must(cJSON_CreateObject());
}

cJSON *json_list(void)
{
    return must(cJSON_CreateArray());
}

cJSON *json_string(const char *text)
{
    return must(text ? cJSON_CreateString(text) : cJSON_CreateNull());
}

cJSON *json_copy(const cJSON *value)
{
    return must(value ? cJSON_Duplicate(value, true) : cJSON_CreateNull());
}

cJSON *json_set(cJSON *object, const char *key, cJSON *value)
{
    bool stored = cJSON_GetObjectItemCaseSensitive(object, key)
                      ? cJSON_ReplaceItemInObjectCaseSensitive(object, key, value)
                      : cJSON_AddItemToObject(object, key, value);
    return must(stored ? value : NULL);
}

cJSON *json_append(cJSON *list, cJSON *value)
{
    return must(cJSON_AddItemToArray(list, value) ? value : NULL);
}

void json_set_text(cJSON *object, const char *key, const char *text)
{
    json_set(object, key, json_string(text));
}

void json_set_number(cJSON *object, const char *key, double value)
{
    json_set(object, key, must(cJSON_CreateNumber(value)));
}

void json_set_integer(cJSON *object, const char *key, int64_t value)
{
    json_set_number(object, key, (double)value);
}

void json_set_flag(cJSON *object, const char *key, bool value)
{
    json_set(object, key, must(cJSON_CreateBool(value)));
}

void json_set_strings(cJSON *object, const char *key, const struct strings *list)
{
    cJSON *items = json_set(object, key, json_list());
    strings_each (text, list)
        json_append(items, json_string(text));
}
