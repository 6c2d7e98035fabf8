/* `skep project setup`, `show` and `list` */
#include "runner/supervisor/plan/project.h"

#include "common/display.h"
#include "common/places.h"
#include "common/words.h"
#include "runner/command/actions.h"
#include "runner/command/commands.h"
#include "runner/command/context.h"
#include "runner/supervisor/plan/repository.h"

static void show_settings(const struct settings *settings)
{
    settings_each (row, IN_PROJECT) {
        auto_strings struct strings values = {0};
        setting_describe(row, settings, &values);
        strings_each (value, &values)
            display_line(stdout, COLOUR_NONE, "  %-*s%s%s", *value ? 15 : 0, row->name,
                         *value ? " " : "", value);
    }
}

static void show_project(const struct project *project, const char *typed)
{
    auto_free char *skep = places_invocation();
    auto_free char *repo = words_quote(typed);
    auto_settings struct settings usual = settings_new();
    auto_settings struct settings shown = settings_new();
    settings_fill(&shown, &project->settings, IN_PROJECT);
    /* Two defaults matter enough to be spelled out. */
    settings_complete(&usual);
    if (!shown.verify_timeout_ms)
        shown.verify_timeout_ms = usual.verify_timeout_ms;
    if (shown.setup.command && !shown.setup.trusted_ref)
        shown.setup.trusted_ref = copy_text("the default branch");
    display_line(stdout, COLOUR_BOLD, "project %s", project->path);
    if (!shown.verify)
        display_line(
            stdout, COLOUR_YELLOW,
            "  verify-command  none; pin one: %s project setup %s --verify-command 'make test'",
            skep, repo);
    show_settings(&shown);
}

/* What the command line says. `settings` is NULL to change nothing. */
struct wishes {
    struct settings *settings;
    bool reset, json;
};

static int run_on_project(const struct command_line *command, char *const *argv,
                          const struct wishes *wishes, struct error *err)
{
    auto_context struct command_context context = {0};
    int status = command_context_open(&context, command, argv, err);
    if (status <= 0)
        return status;
    const struct store *store = &context.store;
    const char *typed = context.operands.items[0];
    cleanup(repository_close) struct repository repository = {0};
    cleanup(project_free) struct project project = {0};
    if ((wishes->settings ? source_open_any : source_open)(&repository, store, typed, err) < 0 ||
        (wishes->settings
             ? project_update(store, &repository, wishes->settings, wishes->reset, &project, err)
             : projects_load(store, repository.identity, &project, err)) < 0)
        return -1;
    if (!project.path)
        project.path = copy_text(repository.name);
    auto_json cJSON *json = project_to_json(&project);
    if (wishes->json)
        json_show(stdout, json);
    else
        show_project(&project, typed);
    return 0;
}

static int setup(const struct action *action, char *const *argv, struct error *err)
{
    auto_settings struct settings settings = settings_new();
    auto_free struct option_row *shared = settings_options(&settings, IN_PROJECT);
    struct wishes wishes = {.settings = &settings};
    const struct option_row options[] = {
        {"reset", NULL, "forget the earlier settings first", .flag = &wishes.reset},
        JSON_OPTION(wishes.json),
        {0},
    };
    struct command_line command = action_line(action, options);
    command.more_options = shared;
    return run_on_project(&command, argv, &wishes, err);
}

static int show(const struct action *action, char *const *argv, struct error *err)
{
    struct wishes wishes = {0};
    const struct option_row options[] = {JSON_OPTION(wishes.json), {0}};
    const struct command_line command = action_line(action, options);
    return run_on_project(&command, argv, &wishes, err);
}

static int list(const struct action *action, char *const *argv, struct error *err)
{
    bool json = false;
    const struct option_row options[] = {JSON_OPTION(json), {0}};
    const struct command_line command = action_line(action, options);
    auto_context struct command_context context = {0};
    int status = command_context_open(&context, &command, argv, err);
    if (status <= 0)
        return status;
    auto_json cJSON *projects = projects_list(&context.store, err);
    if (!projects)
        return -1;
    if (json)
        json_show(stdout, projects);
    else if (!json_first(projects))
        puts("No projects yet.");
    json_each (project, json ? NULL : projects) {
        display_line(stdout, COLOUR_BOLD, "%s", json_text(project, "repo", ""));
        display_line(stdout, COLOUR_NONE, "  verify-command  %s",
                     json_text(project, "verify_command", "none"));
    }
    return 0;
}

static const struct action actions[] = {
    {{"project list", "", .about = "Lists the repositories that are set up, with their pins."},
     .run = list},
    {{"project setup", "REPO",
      "Adds to what every run on REPO gets. It is kept in skep's state, not in the repository.",
      .fewest = 1, .most = 1, .completes = VALUE_REPOSITORY},
     .run = setup},
    {{"project show", "REPO", "Shows the pin and grants of REPO.", .fewest = 1, .most = 1,
      .completes = VALUE_REPOSITORY},
     .run = show},
    {.run = NULL},
};

int command_project(char *const *argv, struct error *err)
{
    return actions_dispatch("project", actions, argv, err);
}
