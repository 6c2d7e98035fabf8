/* Applying a checked schema to a value. */
#include <math.h>
#include <string.h>

#include "common/clock.h"
#include "common/formats/schema/parts.h"

/* References can loop, and alternatives multiply. */
#define DEEPEST 256
#define MOST_STEPS 5000000

struct validator {
    const cJSON *root;
    size_t steps;
    size_t depth;
    int64_t deadline_ms; /* as one step can read all of the value */
    bool gave_up;        /* the error is then no verdict, so no alternative may hide it */
};

struct subject {
    const cJSON *schema;
    const cJSON *value;
    const char *path;
};

static int validate(struct validator *validator, struct subject subject, struct error *err);

static int take_step(struct validator *validator, const char *path, struct error *err)
{
    bool late = clock_steady_ms() > validator->deadline_ms;
    if (!late && ++validator->steps <= MOST_STEPS && validator->depth <= DEEPEST)
        return 0;
    validator->gave_up = true;
    if (late)
        return error_set(err, "%s: the schema takes too long on this value", path);
    return error_set(err, "%s: the schema takes too many steps here; does a $ref loop?", path);
}

static char *brief(const cJSON *value)
{
    auto_buffer struct buffer text = {0};
    json_print(&text, value, false);
    return text_headline(buffer_text(&text), 200);
}

/* "PATH: VALUE WORDS WANTED" */
static int refuse(struct subject subject, const char *words, const cJSON *wanted, struct error *err)
{
    auto_free char *found = brief(subject.value);
    auto_free char *shown = brief(wanted);
    return error_set(err, "%s: %s %s %s", subject.path, found, words, shown);
}

static bool equal(const cJSON *one, const cJSON *other)
{
    if ((one->type & 0xff) != (other->type & 0xff) || json_count(one) != json_count(other))
        return false;
    const cJSON *twin = other->child;
    json_each (item, one) {
        const cJSON *match = cJSON_IsObject(one) ? schema_member(other, item->string) : twin;
        if (!match || !equal(item, match))
            return false;
        twin = twin->next;
    }
    if (cJSON_IsString(one))
        return text_is(one->valuestring, other->valuestring);
    return !cJSON_IsNumber(one) || one->valuedouble == other->valuedouble;
}

static int validate_identity(struct subject subject, struct error *err)
{
    const cJSON *type = json_get(subject.schema, "type"),
                *choices = json_get(subject.schema, "enum");
    const cJSON *only = schema_member(subject.schema, "const");
    bool typed = !type || schema_has_type(subject.value, cJSON_GetStringValue(type)) > 0;
    bool listed = !choices;
    json_each (name, type)
        typed |= schema_has_type(subject.value, name->valuestring) > 0;
    json_each (choice, choices)
        listed |= equal(choice, subject.value);
    if (!typed)
        return refuse(subject, "is not of type", type, err);
    if (!listed)
        return refuse(subject, "is not one of", choices, err);
    return only && !equal(only, subject.value) ? refuse(subject, "is not", only, err) : 0;
}

static double count_characters(const cJSON *value)
{
    size_t count = 0;
    for (const char *at = value->valuestring; *at; at++)
        count += (*at & 0xc0) != 0x80;
    return (double)count;
}

static double count_items(const cJSON *value)
{
    return (double)json_count(value);
}

static int validate_bounds(struct subject subject, struct error *err)
{
    static const struct bound {
        const char *keyword;
        const char *type;
        double (*measure)(const cJSON *);
        int sign; /* 1 for a lower bound */
        bool exclusive;
        const char *words;
    } bounds[] = {
        {"minimum", "number", cJSON_GetNumberValue, 1, false, "is less than"},
        {"maximum", "number", cJSON_GetNumberValue, -1, false, "is more than"},
        {"exclusiveMinimum", "number", cJSON_GetNumberValue, 1, true, "is not more than"},
        {"exclusiveMaximum", "number", cJSON_GetNumberValue, -1, true, "is not less than"},
        {"minLength", "string", count_characters, 1, false, "has fewer characters than"},
        {"maxLength", "string", count_characters, -1, false, "has more characters than"},
        {"minItems", "array", count_items, 1, false, "has fewer items than"},
        {"maxItems", "array", count_items, -1, false, "has more items than"},
        {"minProperties", "object", count_items, 1, false, "has fewer properties than"},
        {"maxProperties", "object", count_items, -1, false, "has more properties than"},
    };
    for (const struct bound *bound = bounds; bound < bounds + LENGTH(bounds); bound++) {
        const cJSON *limit = json_get(subject.schema, bound->keyword);
        if (!limit || !schema_has_type(subject.value, bound->type))
            continue;
        double margin = bound->sign * (bound->measure(subject.value) - limit->valuedouble);
        if (margin < 0 || (margin == 0 && bound->exclusive))
            return refuse(subject, bound->words, limit, err);
    }
    const cJSON *divisor = json_get(subject.schema, "multipleOf");
    if (!divisor || !cJSON_IsNumber(subject.value))
        return 0;
    /* 0.3 is a multiple of 0.1, though their doubles are not. */
    double quotient = subject.value->valuedouble / divisor->valuedouble;
    if (fabs(quotient - round(quotient)) <= fabs(quotient) * 1e-15)
        return 0;
    return refuse(subject, "is not a multiple of", divisor, err);
}

static int validate_text(struct validator *validator, struct subject subject, const char *keyword,
                         struct error *err)
{
    const cJSON *rule = json_get(subject.schema, keyword);
    if (!rule || !cJSON_IsString(subject.value))
        return 0;
    const char *pattern =
        text_is(keyword, "format") ? schema_format_pattern(rule->valuestring) : rule->valuestring;
    int found = schema_search(pattern, subject.value->valuestring, validator->deadline_ms, err);
    validator->gave_up |= found < 0;
    if (found < 0)
        return error_context(err, "%s", subject.path);
    return found ? 0 : refuse(subject, "does not match", rule, err);
}

static int validate_object(struct validator *validator, struct subject subject, struct error *err)
{
    if (!cJSON_IsObject(subject.value))
        return 0;
    json_each (name, json_get(subject.schema, "required")) {
        auto_free char *path = schema_path(subject.path, name->valuestring);
        if (!schema_member(subject.value, name->valuestring))
            return error_set(err, "%s is required, and missing", path);
    }
    json_each (member, subject.value) {
        auto_free char *path = schema_path(subject.path, member->string);
        const cJSON *own = schema_member(json_get(subject.schema, "properties"), member->string);
        const cJSON *schema = own ? own : json_get(subject.schema, "additionalProperties");
        if (schema && validate(validator, (struct subject){schema, member, path}, err) < 0)
            return -1;
    }
    return 0;
}

static int validate_list(struct validator *validator, struct subject subject, struct error *err)
{
    const cJSON *schema = json_get(subject.schema, "items");
    bool unique = json_flag(subject.schema, "uniqueItems");
    size_t index = 0;
    json_each (item, cJSON_IsArray(subject.value) ? subject.value : NULL) {
        auto_free char *path = format("%s[%zu]", subject.path, index++);
        if (schema && validate(validator, (struct subject){schema, item, path}, err) < 0)
            return -1;
        for (const cJSON *other = subject.value->child; unique && other != item;
             other = other->next) {
            if (take_step(validator, path, err) < 0)
                return -1;
            if (equal(other, item))
                return error_set(err, "%s repeats an earlier item", path);
        }
    }
    return 0;
}

/* Gives 1 if the value fits, and 0 with the reason added to `reasons` if not. */
static int attempt(struct validator *validator, struct subject subject, const cJSON *schema,
                   struct strings *reasons, struct error *err)
{
    subject.schema = schema;
    if (validate(validator, subject, err) == 0)
        return 1;
    if (validator->gave_up)
        return -1;
    strings_adopt(reasons, text_headline(err->cause, 300));
    error_clear(err);
    return 0;
}

static int validate_choice(struct validator *validator, struct subject subject, const char *keyword,
                           struct error *err)
{
    const cJSON *choices = json_get(subject.schema, keyword);
    auto_strings struct strings reasons = {0};
    int fitting = 0;
    json_each (choice, choices) {
        int fits = attempt(validator, subject, choice, &reasons, err);
        if (fits < 0)
            return -1;
        fitting += fits;
    }
    if (fitting > 1 && text_is(keyword, "oneOf"))
        return error_set(err, "%s fits %d choices of oneOf, not one", subject.path, fitting);
    if (fitting || !choices)
        return 0;
    auto_free char *all = strings_join(&reasons, "; ");
    return error_set(err, "%s fits no choice of %s (%s)", subject.path, keyword, all);
}

static int validate_combined(struct validator *validator, struct subject subject, struct error *err)
{
    const char *reference = json_text(subject.schema, "$ref", NULL);
    const cJSON *banned = json_get(subject.schema, "not");
    struct subject part = subject;
    json_each (schema, json_get(subject.schema, "allOf")) {
        part.schema = schema;
        if (validate(validator, part, err) < 0)
            return -1;
    }
    part.schema = reference ? schema_resolve(validator->root, reference) : NULL;
    if ((part.schema && validate(validator, part, err) < 0) ||
        validate_choice(validator, subject, "anyOf", err) < 0 ||
        validate_choice(validator, subject, "oneOf", err) < 0)
        return -1;
    auto_strings struct strings reasons = {0};
    int fits = banned ? attempt(validator, subject, banned, &reasons, err) : 0;
    return fits > 0 ? refuse(subject, "must not fit", banned, err) : fits;
}

static int validate(struct validator *validator, struct subject subject, struct error *err)
{
    if (take_step(validator, subject.path, err) < 0)
        return -1;
    if (cJSON_IsBool(subject.schema))
        return cJSON_IsTrue(subject.schema) ? 0 : error_set(err, "%s is not allowed", subject.path);
    validator->depth++;
    bool fails = validate_identity(subject, err) < 0 || validate_bounds(subject, err) < 0 ||
                 validate_text(validator, subject, "pattern", err) < 0 ||
                 validate_text(validator, subject, "format", err) < 0 ||
                 validate_object(validator, subject, err) < 0 ||
                 validate_list(validator, subject, err) < 0 ||
                 validate_combined(validator, subject, err) < 0;
    validator->depth--;
    return fails ? -1 : 0;
}

int schema_validate(const cJSON *schema, const cJSON *value, const char *name, int64_t limit_ms,
                    struct error *err)
{
    struct validator validator = {.root = schema, .deadline_ms = clock_steady_ms() + limit_ms};
    return validate(&validator, (struct subject){schema, value, name}, err);
}
