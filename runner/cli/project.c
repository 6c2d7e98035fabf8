/* `skep project setup`, `show` and `list` */
#include <string.h>

#include "common/beneath.h"
#include "common/display.h"
#include "common/places.h"
#include "common/words.h"
#include "policy/landing.h"
#include "runner/cli/setup_settings.h"
#include "runner/command/actions.h"
#include "runner/command/commands.h"
#include "runner/command/context.h"
#include "runner/supervisor/plan.h"
#include "runner/supervisor/source.h"

static void show_list(const char *label, const struct strings *list)
{
    strings_each (item, list)
        display_line(stdout, COLOUR_NONE, "  %-16s%s", label, item);
}

static void show_limits(const struct limits *limits)
{
    auto_free char *memory = size_text((size_t)limits->memory);
    auto_free char *disk = size_text((size_t)limits->disk);
    if (limits->memory)
        printf("  memory          %s\n", memory);
    if (limits->pids)
        printf("  pids            %d\n", (int)limits->pids);
    if (limits->disk)
        printf("  disk            %s\n", disk);
}

static void show_setup(const struct setup *setup)
{
    if (setup->command)
        display_line(stdout, COLOUR_NONE, "  setup-command   %s", setup->command);
    if (setup->lock_command)
        display_line(stdout, COLOUR_NONE, "  lock-command    %s", setup->lock_command);
    if (setup->command || setup->trusted_ref)
        display_line(stdout, COLOUR_NONE, "  trusted-ref     %s",
                     setup->trusted_ref ? setup->trusted_ref : "the default branch");
    if (setup->timeout_ms)
        printf("  setup-timeout   %g s\n", (double)setup->timeout_ms / 1000);
    show_list("setup-network", &setup->network);
    show_list("setup-env", &setup->env);
    show_list("setup-input", &setup->inputs);
}

static void show_project(const struct project *project, const char *typed, bool json)
{
    if (json) {
        auto_json cJSON *settings = project_to_json(project);
        json_show(stdout, settings);
        return;
    }
    auto_free char *skep = places_invocation();
    auto_free char *repo = words_quote(typed);
    int64_t timeout =
        project->verify_timeout_ms ? project->verify_timeout_ms : VERIFY_TIMEOUT_DEFAULT_MS;
    display_line(stdout, COLOUR_BOLD, "project %s", project->path);
    if (project->verify_command)
        display_line(stdout, COLOUR_NONE, "  verify-command  %s", project->verify_command);
    else
        display_line(
            stdout, COLOUR_YELLOW,
            "  verify-command  none; pin one: %s project setup %s --verify-command 'make test'",
            skep, repo);
    printf("  verify-timeout  %g s\n", (double)timeout / 1000);
    show_setup(&project->setup);
    show_list("carry", &project->grants.carry);
    show_list("ro", &project->grants.ro);
    show_list("hide", &project->grants.hide);
    show_list("env-allow", &project->grants.env_allow);
    show_list("secret-env", &project->grants.secret_env);
    show_list("network", &project->grants.network);
    show_list("resolve", &project->grants.resolve);
    show_limits(&project->grants.limits);
    show_list("auto-approve", &project->auto_approve_paths);
    if (project->auto_template)
        puts("  auto-template");
    if (project->grants.allow_nested)
        puts("  allow-nested");
    if (project->grants.strict)
        puts("  strict");
}

struct settings {
    const char *verify_command;
    int64_t verify_timeout_ms;
    struct grants grants;
    struct setup_settings setup;
    struct strings auto_approve_paths;
    bool auto_template;
    bool reset;
};

static int update(const struct store *store, const struct repository *repository,
                  struct settings *settings, struct project *project, struct error *err)
{
    strings_each (pattern, &settings->auto_approve_paths) {
        if (landing_pattern_check(pattern, err) < 0)
            return -1;
    }
    if (plan_check_grants(&settings->grants, repository, err) < 0 ||
        carry_check(&settings->grants.carry, repository, err) < 0 || store_begin(store, err) < 0 ||
        (!settings->reset && projects_load(store, repository->identity, project, err) < 0))
        return -1;
    if (!project->path)
        project->path = copy_text(repository->name);
    const char *pin = settings->verify_command;
    if (pin)
        replace_text(&project->verify_command, pin[strspn(pin, " \t\r\n")] ? copy_text(pin) : NULL);
    if (settings->verify_timeout_ms)
        project->verify_timeout_ms = settings->verify_timeout_ms;
    /* The first --resolve of a name wins, so the newer ones go in front. */
    strings_merge(&settings->grants.resolve, &project->grants.resolve);
    strings_free(&project->grants.resolve);
    grants_merge(&project->grants, &settings->grants);
    strings_merge(&project->auto_approve_paths, &settings->auto_approve_paths);
    project->auto_template |= settings->auto_template;
    if (setup_settings_apply(&settings->setup, repository, project, err) < 0 ||
        projects_save(store, repository->identity, project, err) < 0)
        return -1;
    return store_commit(store, err);
}

/* `settings` is NULL to change nothing. */
static int run_on_project(const struct command_line *command, char *const *argv,
                          struct settings *settings, const bool *json, struct error *err)
{
    auto_context struct command_context context = {0};
    int status = command_context_open(&context, command, argv, err);
    if (status <= 0)
        return status;
    cleanup(repository_close) struct repository repository = {0};
    cleanup(project_free) struct project project = {0};
    if ((settings ? source_open_any : source_open)(&repository, &context.store,
                                                   context.operands.items[0], err) < 0 ||
        (settings ? update(&context.store, &repository, settings, &project, err)
                  : projects_load(&context.store, repository.identity, &project, err)) < 0)
        return -1;
    if (!project.path)
        project.path = copy_text(repository.name);
    show_project(&project, context.operands.items[0], *json);
    return 0;
}

static int setup(const struct action *action, char *const *argv, struct error *err)
{
    struct settings settings = {0};
    bool json = false;
    const struct option_row options[] = {
        {"verify-command", "CMD", "the pin: what \"verified\" means; '' removes it",
         .text = &settings.verify_command, .completes = VALUE_FILE},
        {"verify-timeout", "SECONDS", "the time limit of re-verification (900)",
         .duration_ms = &settings.verify_timeout_ms},
        SETUP_OPTIONS(&settings.setup),
        CARRY_OPTION(&settings.grants),
        GRANT_OPTIONS(&settings.grants),
        SECRET_OPTION(&settings.grants),
        {"auto-template", NULL, "apply the one template that matches, without asking",
         .flag = &settings.auto_template},
        {"auto-approve-path", "PATTERN", "what run --auto-approve may also land",
         .list = &settings.auto_approve_paths},
        {"reset", NULL, "forget the earlier settings first", .flag = &settings.reset},
        JSON_OPTION(json),
        {0},
    };
    const struct command_line command = action_line(action, options);
    int status = run_on_project(&command, argv, &settings, &json, err);
    grants_free(&settings.grants);
    setup_free(&settings.setup.more);
    strings_free(&settings.auto_approve_paths);
    return status;
}

static int show(const struct action *action, char *const *argv, struct error *err)
{
    bool json = false;
    const struct option_row options[] = {JSON_OPTION(json), {0}};
    const struct command_line command = action_line(action, options);
    return run_on_project(&command, argv, NULL, &json, err);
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
