/* `skep castes` and `skep workers`: the two registries. */
#include "castes/registry.h"
#include "runner/command/commands.h"
#include "runner/command/context.h"
#include "workers/registry.h"

static cJSON *add_member(cJSON *list, const char *name, const char *summary,
                         const char *default_name)
{
    cJSON *member = json_append(list, json_object());
    json_set_text(member, "name", name);
    json_set_text(member, "summary", summary);
    json_set_flag(member, "built", true); /* Programs may still look for it. */
    json_set_flag(member, "default", text_is(name, default_name));
    return member;
}

static void print_registry(const cJSON *list, const char *const *traits)
{
    json_each (member, list) {
        printf("%-11s", json_text(member, "name", ""));
        for (const char *const *trait = traits; *trait; trait += 2)
            printf("%-7s", json_flag(member, trait[0]) ? trait[1] : "-");
        printf("%s%s\n", json_text(member, "summary", ""),
               json_flag(member, "default") ? " (default)" : "");
    }
}

/* `traits` pairs a key of each member with the word for it. */
static int show_registry(const char *name, const char *about, const cJSON *list,
                         const char *const *traits, char *const *argv, struct error *err)
{
    bool json = false;
    const struct option_row options[] = {JSON_OPTION(json), {0}};
    const struct command_line command = {name, "", about, .options = options};
    auto_strings struct strings operands = {0};
    int parsed = options_parse(&command, argv, &operands, err);
    if (parsed == 0 && json)
        json_show(stdout, list);
    else if (parsed == 0)
        print_registry(list, traits);
    return parsed < 0 ? -1 : 0;
}

int command_castes(char *const *argv, struct error *err)
{
    static const char *const traits[] = {"lands_patch", "patch", "calls_model", "model",
                                         "fetches",     "web",   NULL};
    auto_json cJSON *list = json_list();
    for (const struct caste *caste = castes; caste->name; caste++) {
        cJSON *member = add_member(list, caste->name, caste->summary, DEFAULT_CASTE);
        json_set_flag(member, "lands_patch", caste_lands_patch(caste));
        json_set_flag(member, "calls_model", caste->calls_model);
        json_set_flag(member, "fetches", caste->fetches);
    }
    return show_registry("castes", "Lists the kinds of job, for run --caste.", list, traits, argv,
                         err);
}

int command_workers(char *const *argv, struct error *err)
{
    auto_json cJSON *list = json_list();
    for (const struct worker *worker = workers; worker->name; worker++) {
        if (worker->internal)
            continue;
        cJSON *member = add_member(list, worker->name, worker->summary, DEFAULT_WORKER);
        json_set_text(member, "command_variable", worker->command_variable);
        json_set_text(member, "alias", worker->alias);
    }
    return show_registry("workers", "Lists the coding caste's workers, for run --worker.", list,
                         (const char *const[]){NULL}, argv, err);
}
