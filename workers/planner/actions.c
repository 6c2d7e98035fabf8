#include "workers/planner/actions.h"

#include "workers/local/plan.h"
#include "workers/planner/files.h"

#define LABEL_LIMIT 120

static int show_file(const cJSON *action, struct buffer *report, struct error *err)
{
    int64_t line = json_integer(action, "line", 1);
    return files_show(json_text(action, "path", ""), line > 1 ? (size_t)line : 1, report, err);
}

static int show_matches(const cJSON *action, struct buffer *report, struct error *err)
{
    return files_search(json_text(action, "text", ""), report, err);
}

/* The actions that are not steps. */
static const struct verb {
    const char *op;
    const struct json_field *fields; /* the second is what it acts on */
    int (*look)(const cJSON *action, struct buffer *report, struct error *err); /* NULL to finish */
} verbs[] = {
    {"read",
     (const struct json_field[]){
         {.key = "op"},
         {.key = "path"},
         {.key = "line", .kind = JSON_INTEGER, .optional = true},
         {0},
     },
     show_file},
    {"search", (const struct json_field[]){{.key = "op"}, {.key = "text"}, {0}}, show_matches},
    {"finish", (const struct json_field[]){{.key = "op"}, {.key = "summary"}, {0}}, NULL},
};

static const struct json_field reply_fields[] = {
    {.key = "thought"},
    {.key = "action", .kind = JSON_OBJECT},
    {0},
};

/* Where no schema is enforced, a model may leave out the wrapping. */
static const cJSON *action_in(const cJSON *reply)
{
    const cJSON *action = json_get(reply, "action");
    return action ? action : reply;
}

static const struct verb *verb_of(const cJSON *action)
{
    for (size_t i = 0; i < LENGTH(verbs); i++) {
        if (text_is(json_text(action, "op", NULL), verbs[i].op))
            return &verbs[i];
    }
    return NULL;
}

cJSON *action_schema(void)
{
    cJSON *schema = schema_of(reply_fields);
    cJSON *grammar = json_set(json_get(schema, "properties"), "action", grammar_of_steps());
    for (size_t i = 0; i < LENGTH(verbs); i++)
        grammar_add(grammar, verbs[i].op, verbs[i].fields);
    return schema;
}

int action_check(cJSON *reply, struct error *err)
{
    const cJSON *action = action_in(reply);
    const struct verb *verb = verb_of(action);
    if (verb)
        return json_check(action, verb->fields, err);
    if (!text_among(json_text(action, "op", ""), step_op_names))
        return error_set(err, "\"action\" must be an object whose \"op\" is one of those listed");
    cleanup(steps_free) struct steps steps = {0};
    return step_from_json(action, array_add(&steps), err) < 0 ? -1 : steps_check_each(&steps, err);
}

const char *action_summary(const cJSON *reply)
{
    const cJSON *action = action_in(reply);
    const struct verb *verb = verb_of(action);
    return verb && !verb->look ? json_text(action, "summary", "") : NULL;
}

static int take_step(struct planning *planning, const cJSON *action, struct buffer *report,
                     struct error *err)
{
    cleanup(steps_free) struct steps steps = {0};
    if (step_from_json(action, array_add(&steps), err) < 0 ||
        planning_permit(planning, &steps, &(struct strings){0}, err) < 0)
        return -1;
    if (!planning_perform(planning, &steps, report))
        return steps.items[0].op == STEP_RUN ? EFFECT_COMMAND_FAILED : EFFECT_OBSERVED;
    buffer_add_text(report, "Done.\n");
    return EFFECT_OBSERVED;
}

static int take_look(struct planning *planning, const struct verb *verb, const cJSON *action,
                     struct buffer *report, struct error *err)
{
    if (planning_afford(planning, 1, err) < 0)
        return -1;
    planning->actions_left--;
    auto_free char *object = text_headline(json_text(action, verb->fields[1].key, ""), LABEL_LIMIT);
    auto_strings struct strings labels = {0};
    strings_adopt(&labels, format("%s %s", verb->op, object));
    work_planned(planning->work, &labels);

    auto_error struct error failure = {0};
    if (verb->look(action, report, &failure) < 0)
        buffer_format(report, "Failed: %s\n", failure.cause);
    return EFFECT_OBSERVED;
}

int action_perform(struct planning *planning, const cJSON *reply, struct buffer *report,
                   struct error *err)
{
    const cJSON *action = action_in(reply);
    const struct verb *verb = verb_of(action);
    if (!verb)
        return take_step(planning, action, report, err);
    if (verb->look)
        return take_look(planning, verb, action, report, err);
    bool verified = planning_verify(planning, &(struct strings){0}, action_summary(reply), report);
    return verified ? EFFECT_VERIFIED : EFFECT_UNVERIFIED;
}
