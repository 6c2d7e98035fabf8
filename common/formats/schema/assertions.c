/* The keywords that judge a value by themselves, and the words for one that fails. */
#include "common/formats/schema/subject.h"

const cJSON *subject_rule(const struct subject *subject, const char *keyword)
{
    return schema_member(subject->schema, keyword);
}

int subject_fault(const struct subject *subject, const char *keyword, const char *pattern, ...)
{
    auto_free char *words = FORMAT_ARGUMENTS(pattern);
    subject->validator->fault_level = subject->level;
    return error_set(subject->validator->err, "%s%s (%s)", subject->path, words, keyword);
}

static char *brief(const cJSON *value)
{
    auto_buffer struct buffer text = {0};
    json_print(&text, value, false);
    return text_headline(buffer_text(&text), 200);
}

/* "PATH: VALUE WORDS WANTED (KEYWORD)" */
int subject_refuse(const struct subject *subject, const char *words, const cJSON *wanted)
{
    auto_free char *found = brief(subject->value);
    auto_free char *shown = brief(wanted);
    return subject_fault(subject, wanted->string, ": %s %s %s", found, words, shown);
}

/* Passes on what a search gave. */
static int searched(const struct subject *subject, const char *keyword, int found)
{
    subject->validator->gave_up |= found < 0;
    return found < 0 ? error_context(subject->validator->err, "%s (%s)", subject->path, keyword)
                     : found;
}

int subject_search(const struct subject *subject, const char *keyword, const cJSON *holder,
                   const char *text)
{
    struct validator *validator = subject->validator;
    const struct pattern *pattern = schema_node(&validator->index, holder)->pattern;
    return searched(subject, keyword,
                    schema_search(pattern, text, validator->deadline_ms, validator->err));
}

int subject_check_type(const struct subject *subject)
{
    const cJSON *type = subject_rule(subject, "type");
    bool typed = !type || schema_has_type(subject->value, cJSON_GetStringValue(type)) > 0;
    json_each (name, type)
        typed |= schema_has_type(subject->value, name->valuestring) > 0;
    return typed ? 0 : subject_refuse(subject, "is not of type", type);
}

static bool is_value(const char *canonical, const cJSON *value)
{
    auto_free char *other = schema_canonical(value);
    return text_is(canonical, other);
}

int subject_check_identity(const struct subject *subject)
{
    const cJSON *choices = subject_rule(subject, "enum"), *only = subject_rule(subject, "const");
    auto_free char *canonical = choices || only ? schema_canonical(subject->value) : NULL;
    if (only && !is_value(canonical, only))
        return subject_refuse(subject, "is not", only);
    json_each (choice, choices) {
        if (is_value(canonical, choice))
            return 0;
    }
    return choices ? subject_refuse(subject, "is not one of", choices) : 0;
}

int schema_compare_count(size_t count, const cJSON *limit)
{
    return ((double)count > limit->valuedouble) - ((double)count < limit->valuedouble);
}

static int compare_characters(const cJSON *value, const cJSON *limit)
{
    size_t count = 0;
    for (const char *at = value->valuestring; *at; at++)
        count += (*at & 0xc0) != 0x80;
    return schema_compare_count(count, limit);
}

static int compare_items(const cJSON *value, const cJSON *limit)
{
    return schema_compare_count(json_count(value), limit);
}

int subject_check_bounds(const struct subject *subject)
{
    static const struct bound {
        const char *keyword;
        const char *type;
        int (*compare)(const cJSON *value, const cJSON *limit);
        int sign; /* 1 for a lower bound */
        bool exclusive;
        const char *words;
    } bounds[] = {
        {"minimum", "number", schema_number_compare, 1, false, "is less than"},
        {"maximum", "number", schema_number_compare, -1, false, "is more than"},
        {"exclusiveMinimum", "number", schema_number_compare, 1, true, "is not more than"},
        {"exclusiveMaximum", "number", schema_number_compare, -1, true, "is not less than"},
        {"minLength", "string", compare_characters, 1, false, "has fewer characters than"},
        {"maxLength", "string", compare_characters, -1, false, "has more characters than"},
        {"minItems", "array", compare_items, 1, false, "has fewer items than"},
        {"maxItems", "array", compare_items, -1, false, "has more items than"},
        {"minProperties", "object", compare_items, 1, false, "has fewer properties than"},
        {"maxProperties", "object", compare_items, -1, false, "has more properties than"},
    };
    for (const struct bound *bound = bounds; bound < bounds + LENGTH(bounds); bound++) {
        const cJSON *limit = subject_rule(subject, bound->keyword);
        if (!limit || !schema_has_type(subject->value, bound->type))
            continue;
        int margin = bound->sign * bound->compare(subject->value, limit);
        if (margin < 0 || (margin == 0 && bound->exclusive))
            return subject_refuse(subject, bound->words, limit);
    }
    const cJSON *divisor =
        cJSON_IsNumber(subject->value) ? subject_rule(subject, "multipleOf") : NULL;
    if (divisor && !schema_number_is_multiple(subject->value, divisor))
        return subject_refuse(subject, "is not a multiple of", divisor);
    return 0;
}

int subject_check_text(const struct subject *subject)
{
    const struct validator *validator = subject->validator;
    const cJSON *pattern = subject_rule(subject, "pattern"),
                *name = subject_rule(subject, "format");
    const char *text = cJSON_GetStringValue(subject->value);
    int found = text && pattern ? subject_search(subject, "pattern", pattern, text) : 1;
    if (found <= 0)
        return found < 0 ? -1 : subject_refuse(subject, "does not match", pattern);
    if (text && name)
        found = searched(
            subject, "format",
            schema_has_format(name->valuestring, text, validator->deadline_ms, validator->err));
    return found > 0 ? 0 : found < 0 ? -1 : subject_refuse(subject, "does not match", name);
}

int subject_check_unique(const struct subject *subject)
{
    if (!cJSON_IsArray(subject->value) || !json_flag(subject->schema, "uniqueItems"))
        return 0;
    auto_strings struct strings items = {0}, sorted = {0};
    json_each (item, subject->value)
        strings_adopt(&items, schema_canonical(item));
    strings_add_all(&sorted, &items);
    strings_sort(&sorted);
    auto_free bool *seen = allocate(sorted.count + 1, sizeof(bool));
    for (size_t i = 0; i < items.count; i++) {
        size_t place = strings_place(&sorted, items.items[i]);
        if (seen[place])
            return subject_fault(subject, "uniqueItems", "[%zu] repeats an earlier item", i);
        seen[place] = true;
    }
    return 0;
}
