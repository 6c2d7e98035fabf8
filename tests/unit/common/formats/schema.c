#include "common/formats/schema.h"

#include <string.h>

#include "common/formats/yaml.h"
#include "tests/support/shell.h"

SCRATCH_SUITE(schema);

/* The first error, or "". Both are in YAML, which needs fewer quotes. */
static const char *fault_of(const char *schema_text, const char *value_text)
{
    auto_error struct error err = {0};
    auto_json cJSON *schema = yaml_to_json(schema_text, strlen(schema_text), &err);
    auto_json cJSON *value = yaml_to_json(value_text, strlen(value_text), &err);
    cr_assert(schema && value, "%s: %s", schema_text, err.cause);
    if (schema_check(schema, "outputs", &err) == 0 &&
        schema_validate(schema, value, "$", SCHEMA_LIMIT_MS, &err) == 0)
        return "";
    return scratch_text("%s", err.cause);
}

Test(schema, each_keyword_takes_one_value_and_refuses_another)
{
    static const char *const cases[][4] = {
        {"type: integer", "2.0", "2.5", "$: 2.5 is not of type \"integer\""},
        {"type: [string, 'null']", "null", "false", "$: false is not of type"},
        {"enum: [a, {b: [1]}]", "{b: [1.0]}", "{b: [true]}", "is not one of"},
        {"const: null", "null", "0", "$: 0 is not null"},
        {"required: [a]", "{a: null}", "{A: 1}", "$.a is required, and missing"},
        {"properties: {a b: false}", "{a: 1}", "{a b: 1}", "$[\"a b\"] is not allowed"},
        {"{properties: {a: true}, additionalProperties: false}", "{a: 1}", "{b: 1}", "$.b is not"},
        {"additionalProperties: {type: string}", "{a: b}", "{a: 1}", "$.a: 1 is not of type"},
        {"items: {items: {minimum: 1}}", "[[1]]", "[[], [1, 0]]", "$[1][1]: 0 is less than 1"},
        {"maximum: 1", "1", "1.5", "is more than 1"},
        {"exclusiveMinimum: 1", "1.5", "1", "is not more than 1"},
        {"exclusiveMaximum: 1", "0", "1", "is not less than 1"},
        {"multipleOf: 0.1", "0.3", "0.35", "is not a multiple"},
        {"maxLength: 2", "é😀", "abc", "more characters"},
        {"minLength: 2", "7", "é", "fewer characters"},
        {"minItems: 1", "[0]", "[]", "fewer items"},
        {"maxItems: 1", "[0]", "[0, 0]", "more items"},
        {"minProperties: 1", "{a: 1}", "{}", "fewer properties"},
        {"maxProperties: 0", "{}", "{a: 1}", "more properties"},
        {"uniqueItems: true", "[1, '1']", "[{a: 1, b: 2}, {b: 2, a: 1}]", "$[1] repeats"},
        {"pattern: '^\\d+$'", "'12'", "\"12\\n\"", "does not match"},
        {"pattern: b.d", "abéde", "bd", "does not match"},
        {"format: date-time", "2026-01-02T03:04:05Z", "2026-01-02", "does not match"},
        {"anyOf: [{type: string}, {minimum: 2}]", "3", "1", "fits no choice of anyOf"},
        {"oneOf: [{minimum: 1}, {minimum: 2}]", "1", "2", "fits 2 choices"},
        {"allOf: [{minimum: 1}, {maximum: 2}]", "2", "3", "is more than 2"},
        {"not: {type: string}", "1", "a", "must not fit"},
        {"{$ref: '#/$defs/a~1b', $defs: {a/b: {const: 1}}}", "1", "2", "is not 1"},
        {"{type: array, items: {$ref: '#'}}", "[[[]]]", "[[1]]", "$[0][0]: 1 is not of type"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        expect_text(fault_of(cases[i][0], cases[i][1]), "");
        expect_has(fault_of(cases[i][0], cases[i][2]), cases[i][3]);
    }
}

Test(schema, a_constraint_that_we_cannot_enforce_is_refused)
{
    static const char *const cases[][2] = {
        {"properties: {a: {patternProperties: {}}}", "outputs.properties.a.patternProperties: "},
        {"anyOf: [true, {contains: {}}]", "outputs.anyOf[1].contains: "},
        {"items: [{}]", "outputs.items must be a schema"},
        {"format: hostname", "outputs.format must be"},
        {"type: str", "outputs.type must be"},
        {"required: true", "outputs.required must be"},
        {"exclusiveMinimum: true", "must be a number"},
        {"pattern: '('", "outputs.pattern: "},
        {"$ref: other.json", "must be a reference"},
        {"{$ref: '#/default', default: {if: 1}}", "must be a reference"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        expect_has(fault_of(cases[i][0], "null"), cases[i][1]);
    expect_text(fault_of("{title: t, description: d, x-note: {if: 1}}", "1"), "");
}

Test(schema, giving_up_is_never_a_pass)
{
    expect_has(fault_of("not: {$ref: '#'}", "1"), "too many steps");
    expect_has(
        fault_of("not: {pattern: '^(a+)+$'}", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab"),
        "limit");
}

/* Each stays within the limits on steps. */
Test(schema, a_long_text_cannot_keep_it_busy)
{
    static const char *const schemas[] = {
        "not: {pattern: '[a-z]+[0-9]'}",
        "{allOf: [&c {allOf: [&d {allOf: [&e {allOf: [&f {allOf: "
        "[&g {not: {maxLength: 1}}, *g, *g, *g, *g]}, *f, *f, *f, *f]}, *e, *e, *e, *e]}, *d, *d, "
        "*d, *d]}, *c, *c, *c, *c]}",
    };
    auto_free char *letters = memset(allocate(MIB + 1, 1), 'a', MIB);
    auto_json cJSON *value = json_string(letters);
    for (size_t i = 0; i < LENGTH(schemas); i++) {
        auto_error struct error err = {0};
        auto_json cJSON *schema = yaml_to_json(schemas[i], strlen(schemas[i]), &err);
        cr_assert_eq(schema_check(schema, "outputs", &err), 0, "%s", err.cause);
        cr_assert_eq(schema_validate(schema, value, "$", 20, &err), -1);
        expect_has(err.cause, "takes too long");
    }
}
