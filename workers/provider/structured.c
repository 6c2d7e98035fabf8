#include "workers/provider/structured.h"

#include <string.h>

cJSON *provider_find_object(const char *text, struct error *err)
{
    const char *start = strchr(provider_skip_thoughts(text), '{');
    const char *end = start ? strrchr(start, '}') : NULL;
    if (end)
        return json_parse(start, (size_t)(end + 1 - start), JSON_EXACT, err);
    error_set(err, "it holds no JSON object");
    return NULL;
}

static cJSON *accepted(const char *text, reply_check *check, struct error *err)
{
    auto_json cJSON *reply = provider_find_object(text, err);
    return reply && check(reply, err) == 0 ? take(reply) : NULL;
}

static char *ask_for_repair(struct provider *provider, struct prompt prompt, const char *reply,
                            const struct error *fault, struct error *err)
{
    auto_free char *reason = error_text(fault);
    auto_free char *said = text_trim(reply);
    auto_strings struct strings turns = {0};
    strings_add_all(&turns, prompt.turns);
    /* Anthropic refuses an empty turn. */
    strings_add(&turns, *said ? said : "(nothing)");
    strings_adopt(&turns, format("That reply cannot be used, and nothing was done: %s\n"
                                 "Send it again, corrected, as one JSON object and no other text.",
                                 reason));
    prompt.turns = &turns;
    work_note("the model's reply cannot be used, so it is asked again: %s", fault->cause);
    return provider_ask(provider, &prompt, err);
}

cJSON *provider_ask_json(struct provider *provider, const struct prompt *prompt, reply_check *check,
                         struct error *err)
{
    auto_free char *first = provider_ask(provider, prompt, err);
    if (!first)
        return NULL;
    auto_error struct error fault = {0};
    cJSON *reply = accepted(first, check, &fault);
    if (reply)
        return reply;

    auto_free char *second = ask_for_repair(provider, *prompt, first, &fault, err);
    if (!second)
        return NULL;
    reply = accepted(second, check, &fault);
    if (reply)
        return reply;
    error_set(err, "the reply of %s cannot be used, even after a repair: %s", provider->model,
              fault.cause);
    error_fix(err, "choose a stronger model with --model");
    return NULL;
}

static cJSON *schema_of_type(const char *type)
{
    cJSON *schema = json_object();
    json_set_text(schema, "type", type);
    return schema;
}

static cJSON *schema_of_value(const struct json_field *field)
{
    static const char *const types[] = {
        [JSON_STRING] = "string",     [JSON_INTEGER] = "integer", [JSON_NUMBER] = "number",
        [JSON_BOOLEAN] = "boolean",   [JSON_OBJECT] = "object",   [JSON_LIST] = "array",
        [JSON_STRING_LIST] = "array",
    };
    if (field->kind == JSON_OBJECT && field->fields)
        return schema_of(field->fields);
    cJSON *schema = schema_of_type(types[field->kind]);
    if (field->kind == JSON_STRING_LIST)
        json_set(schema, "items", schema_of_type("string"));
    else if (field->fields)
        json_set(schema, "items", schema_of(field->fields));
    if (field->choices) {
        cJSON *choices = json_set(schema, "enum", json_list());
        for (const char *const *choice = field->choices; *choice; choice++)
            json_append(choices, json_string(*choice));
    }
    return schema;
}

cJSON *schema_of(const struct json_field *fields)
{
    cJSON *schema = schema_of_type("object");
    cJSON *properties = json_set(schema, "properties", json_object());
    cJSON *required = json_set(schema, "required", json_list());
    json_set_flag(schema, "additionalProperties", false);
    for (const struct json_field *field = fields; field->key; field++) {
        json_set(properties, field->key, schema_of_value(field));
        if (!field->optional)
            json_append(required, json_string(field->key));
    }
    return schema;
}

cJSON *schema_field(const cJSON *schema, const char *key)
{
    return json_get(json_get(schema, "properties"), key);
}
