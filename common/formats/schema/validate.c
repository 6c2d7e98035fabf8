/* Applying a schema to a value: the keywords that lead on to other schemas. */
#include <string.h>

#include "common/clock.h"
#include "common/formats/schema/subject.h"
#include "common/json_verbatim.h"

/* References can loop, and alternatives multiply. */
#define DEEPEST 512
#define MOST_STEPS 5000000
#define MOST_REASONS 8

static int validate(struct subject subject);

static int take_step(const struct subject *subject)
{
    struct validator *validator = subject->validator;
    bool late = clock_steady_ms() > validator->deadline_ms;
    if (!late && ++validator->steps <= MOST_STEPS && validator->depth <= DEEPEST)
        return 0;
    validator->gave_up = true;
    return error_set(validator->err, "%s: the schema takes %s", subject->path,
                     late ? "too long on this value" : "too many steps here; does a $ref loop?");
}

/* A keyword that is absent allows all. */
static int apply(struct subject subject, const char *keyword, const cJSON *schema)
{
    subject.keyword = keyword;
    subject.schema = schema;
    return schema ? validate(subject) : 0;
}

static int apply_to_member(struct subject subject, const char *keyword, const cJSON *schema,
                           const cJSON *member, size_t index)
{
    if (!schema)
        return 0;
    auto_free char *path = cJSON_IsObject(subject.value) ? schema_path(subject.path, member->string)
                                                         : format("%s[%zu]", subject.path, index);
    bool *evaluated = take(subject.evaluated);
    subject.value = member;
    subject.path = path;
    subject.level++;
    int status = apply(subject, keyword, schema);
    if (evaluated && status == 0)
        evaluated[index] = true;
    return status;
}

/* For a part that may fail: 1 if it fitted, 0 if not, and -1 if we gave up. */
static int fitted(const struct subject *subject, int status)
{
    if (status == 0 || subject->validator->gave_up)
        return status == 0 ? 1 : -1;
    error_clear(subject->validator->err);
    return 0;
}

static int require(const struct subject *subject, const char *keyword, const cJSON *names)
{
    json_each (name, names) {
        if (take_step(subject) < 0)
            return -1;
        if (schema_member(subject->value, name->valuestring))
            continue;
        auto_free char *step = schema_path("", name->valuestring);
        return subject_fault(subject, keyword, "%s is required, and missing", step);
    }
    return 0;
}

static int validate_presence(const struct subject *subject)
{
    if (!cJSON_IsObject(subject->value))
        return 0;
    json_each (names, subject_rule(subject, "dependentRequired")) {
        if (take_step(subject) < 0 || (schema_member(subject->value, names->string) &&
                                       require(subject, "dependentRequired", names) < 0))
            return -1;
    }
    json_each (schema, subject_rule(subject, "dependentSchemas")) {
        if (take_step(subject) < 0 || (schema_member(subject->value, schema->string) &&
                                       apply(*subject, "dependentSchemas", schema) < 0))
            return -1;
    }
    return require(subject, "required", subject_rule(subject, "required"));
}

static int validate_name(const struct subject *subject, const cJSON *member)
{
    const cJSON *schema = subject_rule(subject, "propertyNames");
    if (!schema)
        return 0;
    auto_json cJSON *name = json_mark_verbatim(json_string(member->string));
    auto_free char *place = schema_path(subject->path, member->string);
    auto_free char *path = format("the name of %s", place);
    struct subject part = *subject;
    part.value = name;
    part.path = path;
    part.evaluated = NULL;
    return apply(part, "propertyNames", schema);
}

static int validate_property(const struct subject *subject, const cJSON *member, size_t index)
{
    const cJSON *own = schema_member(subject_rule(subject, "properties"), member->string);
    bool known = own;
    if (take_step(subject) < 0 || validate_name(subject, member) < 0 ||
        apply_to_member(*subject, "properties", own, member, index) < 0)
        return -1;
    json_each (schema, subject_rule(subject, "patternProperties")) {
        int found = take_step(subject) < 0
                        ? -1
                        : subject_search(subject, "patternProperties", schema, member->string);
        if (found < 0 ||
            (found && apply_to_member(*subject, "patternProperties", schema, member, index) < 0))
            return -1;
        known |= found;
    }
    const char *keyword = "additionalProperties";
    return known
               ? 0
               : apply_to_member(*subject, keyword, subject_rule(subject, keyword), member, index);
}

/* Flat members go first: in a recursive union, a tag then ends each wrong choice at once. */
static int validate_properties(const struct subject *subject)
{
    for (int nested = 0; nested < 2 && cJSON_IsObject(subject->value); nested++) {
        size_t index = 0;
        json_each (member, subject->value) {
            if ((member->child != NULL) == nested && validate_property(subject, member, index) < 0)
                return -1;
            index++;
        }
    }
    return 0;
}

static int validate_items(const struct subject *subject)
{
    const cJSON *prefix = json_first(subject_rule(subject, "prefixItems")),
                *rest = subject_rule(subject, "items");
    size_t index = 0;
    json_each (item, cJSON_IsArray(subject->value) ? subject->value : NULL) {
        if (apply_to_member(*subject, prefix ? "prefixItems" : "items", prefix ? prefix : rest,
                            item, index++) < 0)
            return -1;
        prefix = prefix ? prefix->next : NULL;
    }
    return 0;
}

static int validate_contains(const struct subject *subject)
{
    const cJSON *schema = subject_rule(subject, "contains");
    if (!schema || !cJSON_IsArray(subject->value))
        return 0;
    const cJSON *least = subject_rule(subject, "minContains"),
                *most = subject_rule(subject, "maxContains");
    size_t index = 0, count = 0;
    json_each (item, subject->value) {
        int fits = fitted(subject, apply_to_member(*subject, "contains", schema, item, index++));
        if (fits < 0)
            return -1;
        count += (size_t)fits;
    }
    if (!least && !count)
        return subject_refuse(subject, "has no item that fits", schema);
    if (least && schema_compare_count(count, least) < 0)
        return subject_refuse(subject, "has fewer fitting items than", least);
    return most && schema_compare_count(count, most) > 0
               ? subject_refuse(subject, "has more fitting items than", most)
               : 0;
}

static const cJSON *target_of(const struct subject *subject, const cJSON *reference)
{
    const struct schema_index *index = &subject->validator->index;
    const struct node *node = schema_node(index, reference);
    const cJSON *target = node->target;
    const char *anchor = node->dynamic_anchor;
    for (const struct scope *scope = subject->scope; anchor && scope; scope = scope->outer) {
        const cJSON *named = schema_named(index, scope->resource, anchor);
        if (text_is(json_text(named, "$dynamicAnchor", NULL), anchor))
            target = named;
    }
    return target;
}

static int validate_all(const struct subject *subject)
{
    static const char *const keywords[] = {"$ref", "$dynamicRef"};
    for (size_t i = 0; i < LENGTH(keywords); i++) {
        const cJSON *reference = subject_rule(subject, keywords[i]);
        if (reference && apply(*subject, keywords[i], target_of(subject, reference)) < 0)
            return -1;
    }
    json_each (schema, subject_rule(subject, "allOf")) {
        if (apply(*subject, "allOf", schema) < 0)
            return -1;
    }
    return 0;
}

/* Why the choices failed that got furthest into the value. */
struct reasons {
    struct strings texts;
    size_t level;
};

static void reasons_free(struct reasons *reasons)
{
    strings_free(&reasons->texts);
}

static void reasons_add(struct reasons *reasons, const struct validator *validator)
{
    if (validator->fault_level > reasons->level) {
        strings_free(&reasons->texts);
        reasons->level = validator->fault_level;
    }
    if (validator->fault_level == reasons->level && reasons->texts.count < MOST_REASONS)
        strings_adopt(&reasons->texts, text_headline(validator->err->cause, 1000));
}

static int validate_choice(const struct subject *subject, const char *keyword)
{
    struct validator *validator = subject->validator;
    const cJSON *choices = subject_rule(subject, keyword);
    cleanup(reasons_free) struct reasons reasons = {0};
    int fitting = 0;
    json_each (choice, choices) {
        int status = apply(*subject, keyword, choice);
        if (status < 0)
            reasons_add(&reasons, validator);
        if (fitted(subject, status) < 0)
            return -1;
        fitting += status == 0;
    }
    if (fitting > 1 && text_is(keyword, "oneOf"))
        return subject_fault(subject, keyword, " fits %d choices, not one", fitting);
    if (fitting || !choices)
        return 0;
    auto_free char *all = strings_join(&reasons.texts, "; ");
    validator->fault_level = reasons.level;
    if (reasons.texts.count == 1)
        return error_set(validator->err, "%s", all);
    return error_set(validator->err, "%s fits no choice of %s: %s", subject->path, keyword, all);
}

static int validate_logic(const struct subject *subject)
{
    const cJSON *condition = subject_rule(subject, "if"), *banned = subject_rule(subject, "not");
    if (validate_choice(subject, "anyOf") < 0 || validate_choice(subject, "oneOf") < 0)
        return -1;
    int fits = banned ? fitted(subject, apply(*subject, "not", banned)) : 0;
    if (fits)
        return fits < 0 ? -1 : subject_refuse(subject, "must not fit", banned);
    if (!condition)
        return 0;
    fits = fitted(subject, apply(*subject, "if", condition));
    const char *branch = fits ? "then" : "else";
    return fits < 0 ? -1 : apply(*subject, branch, subject_rule(subject, branch));
}

static const cJSON *rule_for_the_rest(const struct subject *subject)
{
    if (cJSON_IsArray(subject->value))
        return subject_rule(subject, "unevaluatedItems");
    return cJSON_IsObject(subject->value) ? subject_rule(subject, "unevaluatedProperties") : NULL;
}

static int validate_unevaluated(const struct subject *subject)
{
    const bool *evaluated = subject->evaluated;
    const cJSON *schema = rule_for_the_rest(subject);
    if (!evaluated || !schema)
        return 0;
    size_t index = 0;
    json_each (member, subject->value) {
        if (!evaluated[index] &&
            apply_to_member(*subject, schema->string, schema, member, index) < 0)
            return -1;
        index++;
    }
    return 0;
}

static int validate(struct subject subject)
{
    static int (*const steps[])(const struct subject *) = {
        subject_check_type, subject_check_identity, subject_check_bounds, subject_check_text,
        validate_presence,  validate_properties,    validate_items,       subject_check_unique,
        validate_contains,  validate_all,           validate_logic,       validate_unevaluated,
    };
    struct validator *validator = subject.validator;
    if (take_step(&subject) < 0)
        return -1;
    if (cJSON_IsBool(subject.schema))
        return cJSON_IsTrue(subject.schema)
                   ? 0
                   : subject_fault(&subject, subject.keyword, " is not allowed");
    const struct scope scope = {schema_node(&validator->index, subject.schema)->resource,
                                subject.scope};
    if (!subject.scope || subject.scope->resource != scope.resource)
        subject.scope = &scope;
    /* A schema sees only what it evaluated itself, and passes that on only if it fits. */
    bool *outer = subject.evaluated;
    size_t count = outer || rule_for_the_rest(&subject) ? json_count(subject.value) : 0;
    auto_free bool *evaluated = count ? allocate(count, sizeof(bool)) : NULL;
    subject.evaluated = evaluated;
    int status = 0;
    validator->depth++;
    for (size_t i = 0; i < LENGTH(steps) && status == 0; i++)
        status = steps[i](&subject);
    validator->depth--;
    for (size_t i = 0; outer && status == 0 && i < count; i++)
        outer[i] |= evaluated[i];
    return status;
}

static void validator_free(struct validator *validator)
{
    schema_index_free(&validator->index);
}

int schema_validate(const cJSON *schema, const cJSON *value, const char *name, int64_t limit_ms,
                    struct error *err)
{
    cleanup(validator_free) struct validator validator = {
        .deadline_ms = clock_steady_ms() + limit_ms, .err = err};
    if (schema_index_build(&validator.index, schema, "schema", err) < 0)
        return -1;
    return apply((struct subject){.validator = &validator, .value = value, .path = name},
                 "the schema", schema);
}
