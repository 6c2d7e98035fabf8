#include "common/formats/schema/parts.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const cJSON *schema_member(const cJSON *object, const char *key)
{
    json_each (member, cJSON_IsObject(object) ? object : NULL) {
        if (text_is(member->string, key))
            return member;
    }
    return NULL;
}

char *schema_path(const char *path, const char *key)
{
    bool plain = *key;
    for (const char *at = key; *at; at++)
        plain &= isalnum((unsigned char)*at) || strchr("_-$", *at);
    if (plain)
        return format("%s.%s", path, key);
    auto_free char *brief = text_headline(key, 100);
    return format("%s[\"%s\"]", path, brief);
}

/* A step of a JSON pointer in a URI's fragment. */
static char *decode_step(const char *at, size_t length)
{
    struct buffer step = {0};
    for (const char *end = at + length; at < end; at++) {
        if (*at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            buffer_add_byte(&step, (char)strtol((char[]){at[1], at[2], 0}, NULL, 16));
            at += 2;
        } else if (*at == '~' && (at[1] == '0' || at[1] == '1')) {
            buffer_add_byte(&step, *++at == '0' ? '~' : '/');
        } else {
            buffer_add_byte(&step, *at);
        }
    }
    return buffer_take(&step);
}

const cJSON *schema_resolve(const cJSON *root, const char *reference)
{
    if (*reference++ != '#')
        return NULL;
    while (root && *reference == '/') {
        size_t length = strcspn(++reference, "/");
        auto_free char *step = decode_step(reference, length);
        bool index = length && length < 9 && strspn(step, "0123456789") == length;
        root = cJSON_IsArray(root) && index ? cJSON_GetArrayItem(root, (int)strtol(step, NULL, 10))
                                            : schema_member(root, step);
        reference += length;
    }
    return *reference ? NULL : root;
}

static cJSON_bool is_integer(const cJSON *value)
{
    return cJSON_IsNumber(value) && floor(value->valuedouble) == value->valuedouble;
}

int schema_has_type(const cJSON *value, const char *type)
{
    static const struct {
        const char *name;
        cJSON_bool (*test)(const cJSON *);
    } types[] = {{"object", cJSON_IsObject}, {"array", cJSON_IsArray}, {"string", cJSON_IsString},
                 {"number", cJSON_IsNumber}, {"integer", is_integer},  {"boolean", cJSON_IsBool},
                 {"null", cJSON_IsNull}};
    for (size_t i = 0; i < LENGTH(types); i++) {
        if (text_is(type, types[i].name))
            return types[i].test(value) != 0;
    }
    return -1;
}
