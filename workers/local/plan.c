#include "workers/local/plan.h"

#include <string.h>

#include "common/pasted.h"
#include "common/utf8.h"
#include "workers/kit/relay.h"

#define WHITE_SPACE " \t\r\n"

static const struct json_field op_field[] = {{.key = "op", .choices = step_op_names}, {0}};

const struct json_field *const step_fields[] = {
    [STEP_WRITE] =
        (const struct json_field[]){
            {.key = "op"},
            {.key = "path"},
            {.key = "content"},
            {.key = "executable", .kind = JSON_BOOLEAN, .optional = true},
            {0},
        },
    [STEP_REPLACE] =
        (const struct json_field[]){
            {.key = "op"},
            {.key = "path"},
            {.key = "old"},
            {.key = "new"},
            {.key = "all", .kind = JSON_BOOLEAN, .optional = true},
            {0},
        },
    [STEP_DELETE] = (const struct json_field[]){{.key = "op"}, {.key = "path"}, {0}},
    [STEP_RUN] = (const struct json_field[]){{.key = "op"}, {.key = "command"}, {0}},
};

const struct json_field edit_plan_fields[] = {
    {.key = "summary", .optional = true},
    {.key = "steps", .kind = JSON_LIST},
    {.key = "verify", .kind = JSON_STRING_LIST, .optional = true},
    {0},
};

static char *unwrap(const char *text)
{
    return pasted_unfence(text + utf8_bom_length(text, strlen(text)), NULL);
}

bool edit_plan_recognise(const char *text)
{
    auto_free char *json = unwrap(text);
    const char *start = json + strspn(json, WHITE_SPACE);
    /* Prose can open with a bracket too: "[urgent] fix the build". */
    return *start == '{' || strstr(start, "\"op\":") ||
           (*start == '[' && strchr("{]\"", start[1 + strspn(start + 1, WHITE_SPACE)]));
}

/* Unlike the contract, a plan has no unknown keys: a misspelt "verify" must not go unnoticed. */
static int check_strictly(const cJSON *object, const struct json_field *fields, struct error *err)
{
    auto_strings struct strings known = {0};
    for (const struct json_field *field = fields; field->key; field++)
        strings_add(&known, field->key);
    json_each (member, object) {
        if (strings_has(&known, member->string))
            continue;
        auto_free char *key = text_headline(member->string, 60);
        auto_free char *keys = strings_join(&known, ", ");
        error_set(err, "unknown key \"%s\"", key);
        return error_fix(err, "the keys here are %s", keys);
    }
    return json_check(object, fields, err);
}

int step_from_json(const cJSON *json, struct step *step, struct error *err)
{
    if (json_check(json, op_field, err) < 0)
        return -1;
    while (!text_is(json_text(json, "op", NULL), step_op_names[step->op]))
        step->op++;
    if (check_strictly(json, step_fields[step->op], err) < 0)
        return -1;
    step->path = json_copy_text(json, "path");
    step->content = json_copy_text(json, "content");
    step->old_text = json_copy_text(json, "old");
    step->new_text = json_copy_text(json, "new");
    step->command = json_copy_text(json, "command");
    step->all = json_flag(json, "all");
    if (json_get(json, "executable"))
        step->mode = json_flag(json, "executable") ? STEP_EXECUTABLE : STEP_NOT_EXECUTABLE;
    return 0;
}

static int read_steps(const cJSON *list, struct steps *steps, struct error *err)
{
    json_each (json, list) {
        if (step_from_json(json, array_add(steps), err) < 0)
            return error_context(err, "step %zu", steps->count);
    }
    return steps->count ? 0 : error_set(err, "it has no steps");
}

/* These travel whole in one event, for the supervisor to repeat. */
static int check_verify(const struct strings *commands, struct error *err)
{
    size_t total = 0;
    strings_each (command, commands) {
        if (!*pasted_skip_blank_lines(command))
            return error_set(err, "a verify command is empty");
        total += strlen(command);
    }
    if (total < ARGUMENT_LIMIT)
        return 0;
    error_set(err, "the verify commands must be under %zu KiB in all", ARGUMENT_LIMIT / KIB);
    return error_fix(err, "write them to a file in a step, and run that");
}

int edit_plan_from_json(cJSON *json, struct edit_plan *plan, struct error *err)
{
    if (!cJSON_IsObject(json))
        return read_steps(json, &plan->steps, err);
    auto_free char *lone_command = json_copy_text(json, "verify");
    if (lone_command)
        json_append(json_set(json, "verify", json_list()), json_string(lone_command));
    if (check_strictly(json, edit_plan_fields, err) < 0 ||
        read_steps(json_get(json, "steps"), &plan->steps, err) < 0)
        return -1;
    plan->summary = json_copy_text(json, "summary");
    json_strings(json, "verify", &plan->verify);
    return check_verify(&plan->verify, err);
}

int edit_plan_parse(const char *text, struct edit_plan *plan, struct error *err)
{
    auto_free char *bare = unwrap(text);
    auto_json cJSON *json = json_parse(bare, strlen(bare), JSON_EXACT, err);
    if (json && edit_plan_from_json(json, plan, err) == 0)
        return 0;
    err->usage = true;
    return error_context(err, "cannot use the plan");
}

void edit_plan_free(struct edit_plan *plan)
{
    free_at(&plan->summary);
    steps_free(&plan->steps);
    strings_free(&plan->verify);
}
