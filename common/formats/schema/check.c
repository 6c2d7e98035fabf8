/* Whether a schema is well formed, and uses only what validate.c enforces. */
#include "common/formats/schema/parts.h"
#include "common/options.h"

enum shape {
    ANYTHING,
    SCHEMA,
    SCHEMA_LIST,
    SCHEMA_MAP,
    TYPES,
    NAMES,
    LIST,
    NUMBER,
    DIVISOR,
    COUNT,
    FLAG,
    PATTERN,
    FORMAT,
    REFERENCE,
};

static const char *const shape_names[] = {
    [SCHEMA_LIST] = "a list of schemas",
    [SCHEMA_MAP] = "a mapping from names to schemas",
    [TYPES] = "object, array, string, number, integer, boolean or \"null\", or a list of those",
    [NAMES] = "a list of property names",
    [LIST] = "a list of values",
    [NUMBER] = "a number",
    [DIVISOR] = "a number above 0",
    [COUNT] = "a whole number, 0 or more",
    [FLAG] = "true or false",
    [PATTERN] = "a regular expression",
    [FORMAT] = "date, time, date-time, email, uri or uuid",
    [REFERENCE] = "a reference such as #/$defs/NAME, to a schema within this one",
};

static const struct keyword {
    const char *name;
    enum shape shape;
} keywords[] = {
    {"type", TYPES},
    {"enum", LIST},
    {"const", ANYTHING},
    {"properties", SCHEMA_MAP},
    {"required", NAMES},
    {"additionalProperties", SCHEMA},
    {"minProperties", COUNT},
    {"maxProperties", COUNT},
    {"items", SCHEMA},
    {"minItems", COUNT},
    {"maxItems", COUNT},
    {"uniqueItems", FLAG},
    {"minLength", COUNT},
    {"maxLength", COUNT},
    {"pattern", PATTERN},
    {"format", FORMAT},
    {"minimum", NUMBER},
    {"maximum", NUMBER},
    {"exclusiveMinimum", NUMBER},
    {"exclusiveMaximum", NUMBER},
    {"multipleOf", DIVISOR},
    {"anyOf", SCHEMA_LIST},
    {"oneOf", SCHEMA_LIST},
    {"allOf", SCHEMA_LIST},
    {"not", SCHEMA},
    {"$ref", REFERENCE},
    {"$defs", SCHEMA_MAP},
    {"definitions", SCHEMA_MAP},
    /* These constrain nothing. */
    {"$schema", ANYTHING},
    {"$id", ANYTHING},
    {"$comment", ANYTHING},
    {"title", ANYTHING},
    {"description", ANYTHING},
    {"default", ANYTHING},
    {"example", ANYTHING},
    {"examples", ANYTHING},
    {"deprecated", ANYTHING},
    {"readOnly", ANYTHING},
    {"writeOnly", ANYTHING},
};

struct nodes {
    const void **items; /* each a cJSON */
    size_t count;
};

struct checker {
    const cJSON *root;
    struct nodes schemas;    /* those that were checked */
    struct nodes references; /* each $ref, */
    struct strings places;   /* and its path */
    struct error *err;
};

static void checker_free(struct checker *checker)
{
    free_at(&checker->schemas.items);
    free_at(&checker->references.items);
    strings_free(&checker->places);
}

static bool is_type(const cJSON *value)
{
    return cJSON_IsString(value) && schema_has_type(NULL, value->valuestring) >= 0;
}

static bool has_shape(const cJSON *value, enum shape shape)
{
    bool all = cJSON_IsArray(value), filled = all && value->child;
    json_each (item, all ? value : NULL)
        all &= shape == TYPES ? is_type(item) : cJSON_IsString(item) != 0;
    switch (shape) {
    case SCHEMA_LIST:
    case LIST:
        return filled;
    case SCHEMA_MAP:
        return cJSON_IsObject(value);
    case TYPES:
        return is_type(value) || (all && filled);
    case NAMES:
        return all;
    case NUMBER:
    case DIVISOR:
        return cJSON_IsNumber(value) && (shape == NUMBER || value->valuedouble > 0);
    case COUNT:
        return schema_has_type(value, "integer") && value->valuedouble >= 0;
    case FLAG:
        return cJSON_IsBool(value);
    case FORMAT:
        return schema_format_pattern(cJSON_GetStringValue(value));
    case PATTERN:
    case REFERENCE:
        return cJSON_IsString(value);
    default:
        return true;
    }
}

static int refuse_keyword(const char *name, const char *path, struct error *err)
{
    auto_strings struct strings names = {0};
    for (size_t i = 0; i < LENGTH(keywords); i++)
        strings_add(&names, keywords[i].name);
    const char *closest = closest_word(name, &names);
    error_set(err, "%s: skep does not support this JSON Schema keyword", path);
    if (closest)
        return error_fix(err, "did you mean: %s", closest);
    return error_fix(err, "if it names a field, put it under \"properties\"; see man skep-phase");
}

static int check(struct checker *checker, const cJSON *schema, const char *path);

static int check_keyword(struct checker *checker, const cJSON *value, const char *path)
{
    const struct keyword *keyword = keywords;
    while (keyword < keywords + LENGTH(keywords) && !text_is(value->string, keyword->name))
        keyword++;
    if (keyword == keywords + LENGTH(keywords))
        return text_starts(value->string, "x-") ? 0
                                                : refuse_keyword(value->string, path, checker->err);
    enum shape shape = keyword->shape;
    if (!has_shape(value, shape))
        return error_set(checker->err, "%s must be %s", path, shape_names[shape]);
    if (shape == PATTERN && schema_search(value->valuestring, "", INT64_MAX, checker->err) < 0)
        return error_context(checker->err, "%s", path);
    if (shape == REFERENCE) {
        *array_add(&checker->references) = value;
        strings_add(&checker->places, path);
    }
    size_t index = 0;
    json_each (item, shape == SCHEMA_LIST || shape == SCHEMA_MAP ? value : NULL) {
        auto_free char *inner = shape == SCHEMA_MAP ? schema_path(path, item->string)
                                                    : format("%s[%zu]", path, index++);
        if (check(checker, item, inner) < 0)
            return -1;
    }
    return shape == SCHEMA ? check(checker, value, path) : 0;
}

static int check(struct checker *checker, const cJSON *schema, const char *path)
{
    if (!cJSON_IsObject(schema) && !cJSON_IsBool(schema))
        return error_set(checker->err, "%s must be a schema, such as {type: string}", path);
    /* It would change what the references within it mean. */
    if (schema != checker->root && schema_member(schema, "$id"))
        return error_set(checker->err, "%s: $id is supported only at the top", path);
    *array_add(&checker->schemas) = schema;
    json_each (member, schema) {
        auto_free char *inner = schema_path(path, member->string);
        if (check_keyword(checker, member, inner) < 0)
            return -1;
    }
    return 0;
}

int schema_check(const cJSON *schema, const char *name, struct error *err)
{
    cleanup(checker_free) struct checker checker = {.root = schema, .err = err};
    if (check(&checker, schema, name) < 0)
        return -1;
    /* One that led anywhere else would bring in keywords that no one has checked. */
    for (size_t i = 0; i < checker.references.count; i++) {
        const cJSON *reference = checker.references.items[i];
        const cJSON *target = schema_resolve(schema, reference->valuestring);
        bool known = false;
        array_each (checked, &checker.schemas)
            known |= *checked == target;
        if (!known)
            return error_set(err, "%s must be %s", checker.places.items[i], shape_names[REFERENCE]);
    }
    return 0;
}
