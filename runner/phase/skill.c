#include "runner/phase/skill.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "common/beneath.h"
#include "common/contract/task.h"
#include "common/file.h"
#include "common/options.h"
#include "common/path.h"
#include "common/utf8.h"
#include "policy/schema.h"
#include "runner/phase/yaml.h"

static const struct {
    const char *name;
    bool writes;
} tools[] = {{"Bash", true},  {"Read", false}, {"Edit", true},
             {"Write", true}, {"Glob", false}, {"Grep", false}};

int library_read(const struct library *library, const char *path, struct buffer *text,
                 struct error *err)
{
    auto_free char *top = path_resolve(library->top);
    auto_free char *named = format("%s/%s/%s", top, library->directory, path);
    auto_free char *real = path_resolve(named);
    const char *inside = path_within(real, top);
    if (*path == '/' || !inside || path_within(inside, ".git"))
        return error_set(err, "%s lies outside the workspace", path);
    auto_close int directory = directory_open(AT_FDCWD, top);
    auto_buffer struct buffer content = {0};
    if (read_regular(directory, *inside ? inside : ".", TASK_INSTRUCTIONS_LIMIT, &content, err) < 0)
        return -1;
    const char *bytes = buffer_text(&content);
    if (utf8_valid_length(bytes, strlen(bytes)) != content.length)
        return error_set(err, "%s is not UTF-8 text", path);
    buffer_add_text(text, bytes + utf8_bom_length(bytes, content.length));
    return 0;
}

char *skill_name(const char *typed, struct error *err)
{
    auto_free char *tidy = path_tidy(typed);
    if (text_is(path_name(tidy), "SKILL.md") || text_is(path_name(tidy), "contract.yaml"))
        replace_text(&tidy, path_parent(tidy));
    const char *name = path_within(tidy, SPEC_FOLDER) ? path_within(tidy, SPEC_FOLDER) : tidy;
    if (*name && *name != '/' && !text_is(name, ".") && !path_within(name, ".."))
        return copy_text(name);
    error_usage(err, "\"%s\" does not name a skill", typed);
    error_fix(err, "give its folder under " SPEC_FOLDER "/, such as agents/pm/skills/validate");
    return NULL;
}

static int read_tools(struct skill *skill, struct error *err)
{
    auto_strings struct strings known = {0};
    for (size_t i = 0; i < LENGTH(tools); i++)
        strings_add(&known, tools[i].name);
    json_each (tool, json_get(skill->contract, "tools")) {
        const char *name = tool->valuestring;
        if (!strings_has(&known, name)) {
            auto_free char *list = strings_join(&known, ", ");
            error_set(err, "tools: there is no tool called %s", name);
            return error_fix(err, "choose from: %s", list);
        }
        strings_add_once(&skill->tools, name);
    }
    for (size_t i = 0; i < LENGTH(tools); i++)
        skill->writes |= tools[i].writes && strings_has(&skill->tools, tools[i].name);
    return 0;
}

/* Other keys may be for the repository's own script, but one that is nearly ours is a slip. */
static int check_spelling(const cJSON *object, const char *names, struct error *err)
{
    auto_strings struct strings known = {0};
    strings_split(&known, names, ' ');
    json_each (member, object) {
        const char *meant = closest_word(member->string, &known);
        if (!meant || strings_has(&known, member->string) || json_get(object, meant))
            continue;
        error_set(err, "the key %s means nothing to skep", member->string);
        return error_fix(err, "did you mean: %s", meant);
    }
    return 0;
}

static int read_contract(struct skill *skill, const struct buffer *text, struct error *err)
{
    static const struct json_field decision_fields[] = {
        {"sources", JSON_STRING_LIST, .optional = true}, {0}};
    static const struct json_field fields[] = {
        {.key = "tools", .kind = JSON_STRING_LIST},
        {"decision_making", JSON_OBJECT, .optional = true, .fields = decision_fields},
        {.key = "outputs", .kind = JSON_OBJECT},
        {"inputs", JSON_OBJECT, .optional = true},
        {0}};
    if (!(skill->contract = yaml_to_json(buffer_text(text), text->length, err)))
        return -1;
    if (!cJSON_IsObject(skill->contract))
        return error_set(err, "it must be a mapping, with tools, decision_making and outputs");
    const cJSON *decision = json_get(skill->contract, "decision_making");
    if (check_spelling(skill->contract, "tools decision_making outputs inputs", err) < 0 ||
        json_check(skill->contract, fields, err) < 0 ||
        check_spelling(decision, "sources", err) < 0 || read_tools(skill, err) < 0)
        return -1;
    json_strings(decision, "sources", &skill->sources);
    skill->outputs = json_get(skill->contract, "outputs");
    skill->inputs = json_get(skill->contract, "inputs");
    if (skill->inputs && schema_check(skill->inputs, "inputs", err) < 0)
        return -1;
    return schema_check(skill->outputs, "outputs", err);
}

int skill_load(struct skill *skill, const struct library *library, const char *name,
               struct error *err)
{
    auto_free char *text_path = format(SPEC_FOLDER "/%s/SKILL.md", name);
    auto_buffer struct buffer contract = {0};
    skill->contract_path = format(SPEC_FOLDER "/%s/contract.yaml", name);
    if (library_read(library, text_path, &skill->text, err) < 0 ||
        library_read(library, skill->contract_path, &contract, err) < 0) {
        error_context(err, "cannot load the skill %s", name);
        return err->number == ENOENT ? error_fix(err, "it must be committed, at --start-sha") : -1;
    }
    return read_contract(skill, &contract, err) < 0 ? error_context(err, "%s", skill->contract_path)
                                                    : 0;
}

int skill_check_input(const struct skill *skill, const struct buffer *input, struct error *err)
{
    if (!skill->inputs)
        return 0;
    const char *text = buffer_text(input);
    bool prose = text_is(json_text(skill->inputs, "type", NULL), "string");
    auto_json cJSON *value =
        prose ? json_string(text) : json_parse(text, input->length, JSON_EXACT, err);
    if (!value)
        return error_context(err, "the contract has inputs, so the input must be JSON");
    if (schema_validate(skill->inputs, value, "$", SCHEMA_LIMIT_MS, err) < 0)
        return error_context(err, "the input does not match the contract");
    return 0;
}

void skill_free(struct skill *skill)
{
    free_at(&skill->contract_path);
    buffer_free(&skill->text);
    json_free(&skill->contract);
    strings_free(&skill->tools);
    strings_free(&skill->sources);
}
