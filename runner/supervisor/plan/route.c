/* Choosing the program that does a job, and finding what it needs to see of the host. */
#include "runner/supervisor/plan/route.h"

#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/mask.h"
#include "common/path.h"
#include "common/places.h"
#include "common/words.h"
#include "runner/supervisor/plan/installation.h"
#include "sandbox/job.h"

#define WORKER_VARIABLE "SKEP_WORKER_CMD"

/* What the first run found here, it made absolute. Where that run is approved must not matter. */
static bool is_host_file(const struct route *route, const char *path)
{
    return (*path == '/' || !route->resumed) && file_is_regular(path);
}

static bool is_visible(const char *path, const struct grants *grants)
{
    return job_always_sees(path) || path_within_any(path, &grants->ro);
}

/* Gives a word the absolute name that it will also have inside. */
static void expose(struct route *route, char **word)
{
    replace_text(word, strstr(*word, "..") ? path_resolve(*word) : path_absolute(*word));
    strings_add(&route->programs, *word);
}

/* A name on PATH means the first one that the job can see anyway: a lone version manager's shim
 * would not work. Only if there is none is one exposed. A relative path that does not exist here
 * may be one in the workspace. */
static int expose_program(struct route *route, char **program, const struct grants *grants,
                          struct error *err)
{
    if (strchr(*program, '/')) {
        if (is_host_file(route, *program))
            expose(route, program);
        else if (**program == '/')
            return error_usage(err, "there is no program at %s", *program);
        return 0;
    }
    auto_strings struct strings found = {0};
    path_search(*program, getenv("PATH"), &found);
    path_search(*program, JOB_USUAL_PATH, &found);
    strings_each (path, &found) {
        if (is_visible(path, grants)) {
            /* It may still be a link or a launcher that leads elsewhere. */
            strings_add(&route->programs, path);
            return 0;
        }
    }
    if (found.count == 0) {
        error_usage(err, "there is no program called %s on PATH", *program);
        return error_fix(err, "install it, or name it by its path");
    }
    replace_text(program, copy_text(found.items[0]));
    expose(route, program);
    return 0;
}

static bool is_interpreter(const char *program)
{
    static const char *const names[] = {"sh",   "bash", "dash", "zsh", "python", "pypy", "node",
                                        "perl", "ruby", "php",  "lua", "java",   "bun",  NULL};
    const char *name = path_name(program);
    auto_free char *unversioned = copy_span(name, strcspn(name, "0123456789"));
    return text_among(unversioned, names);
}

/* After any other option, the next word may be its value, as in `node --env-file .env`. */
static bool takes_no_value(const char *option)
{
    if (text_starts(option, "--"))
        return strchr(option, '=');
    return text_is(option, "-jar") ||
           (*option == '-' && option[1] && !option[1 + strspn(option + 1, "BEIOSesuwx")]);
}

/* Exposes a command's program and, if that is an interpreter, its script. No other argument is. */
static int read_command(struct route *route, const char *line, const struct grants *grants,
                        struct strings *words, struct error *err)
{
    if (words_split(line, words, err) < 0 || expose_program(route, words->items, grants, err) < 0)
        return -1;
    char **script = words->items + 1;
    while (*script && takes_no_value(*script))
        script++;
    if (*script && is_interpreter(words->items[0]) && is_host_file(route, *script))
        expose(route, script);
    return 0;
}

char *route_locate_agent(const struct worker *worker, struct error *err)
{
    auto_free char *program = installation_locate(worker->default_command);
    if (program)
        return words_quote(program);
    error_usage(err,
                "the %s worker needs a program called %s on PATH, other than a version "
                "manager's shim",
                worker->name, worker->default_command);
    error_fix(err, "install it: %s; or name it: export %s=PATH", worker->install,
              worker->command_variable);
    return NULL;
}

static int prepare_adapter(struct route *route, const struct worker *worker,
                           struct worker_choice choice, const struct grants *grants,
                           struct error *err)
{
    const char *variable = worker->command_variable,
               *line = choice.adapter_command ? choice.adapter_command : getenv(variable);
    auto_free char *located = NULL;
    if ((!line || !*line) && worker->default_command &&
        !(line = located = route_locate_agent(worker, err)))
        return -1;
    if (!line || !*line) {
        error_usage(err, "the %s worker has no command to run", worker->name);
        return error_fix(err, "set one: export %s='my-agent --prompt'", variable);
    }
    auto_strings struct strings words = {0};
    if (read_command(route, line, grants, &words, err) < 0)
        return choice.adapter_command ? -1 : error_context(err, "%s", variable);
    route->adapter_command = words_join(words.items);
    strings_adopt(&route->environment, format("%s=%s", variable, route->adapter_command));
    return 0;
}

static int refuse_worker(const char *name, struct error *err)
{
    auto_strings struct strings names = {0};
    for (const struct worker *worker = workers; worker->name; worker++) {
        if (!worker->internal)
            strings_add(&names, worker->name);
    }
    auto_free char *list = strings_join(&names, ", ");
    error_usage(err, "there is no worker called %s", name);
    return error_fix(err, "choose one of: %s; or give a program of your own with --worker-cmd",
                     list);
}

static int choose_built_in(struct route *route, const struct caste *caste, const char *name,
                           struct worker_choice choice, const struct grants *grants,
                           struct error *err)
{
    const struct worker *worker =
        caste->has_workers ? worker_named(name ? name : DEFAULT_WORKER) : NULL;
    const char *program = worker && worker->program ? worker->program : caste->program;
    if (!(route->own_program = places_program(program, err)))
        return -1;
    strings_adopt(&route->argv, path_join(JOB_ROOT "/bin", program));
    route->api = caste->calls_model ? ANY_API : NULL;
    if (!caste->has_workers)
        return name ? error_usage(err, "the %s caste has no choice of worker; leave out \"%s\"",
                                  caste->name, name)
                    : 0;
    bool internal =
        worker && worker->internal && !(worker->attends && (choice.interactive || choice.adopted));
    if (internal && choice.resumed && worker->attends) {
        error_usage(err, "the earlier run was a session in a shell, so it has no worker to go on");
        return error_fix(err, "add --interactive, or choose one with --worker");
    }
    if (internal && choice.resumed) {
        error_usage(err, "the earlier run's worker, %s, is not one that skep run can start", name);
        return error_fix(err, "choose one with --worker");
    }
    if (!worker || (internal && !caste->internal))
        return refuse_worker(name, err);
    route->worker = worker;
    route->name = copy_text(worker->name);
    route->limits_commands = worker->limits_commands && !choice.interactive;
    route->api = worker->api;
    strings_add(&route->argv, worker->name);
    return worker->command_variable ? prepare_adapter(route, worker, choice, grants, err) : 0;
}

int route_choose(struct route *route, const struct caste *caste, struct worker_choice choice,
                 const struct grants *grants, struct error *err)
{
    const char *command = choice.command, *inherited = getenv(WORKER_VARIABLE);
    route->resumed = choice.resumed;
    const char *saved = command ? command : choice.adapter_command;
    if (route->resumed && saved && strstr(saved, MASK_MARK)) {
        error_usage(err, "the earlier run's command held a secret, which was not stored");
        return error_fix(err,
                         "start a new run, and let the program read the secret from its variable");
    }
    if (command && choice.name)
        return error_usage(err, "give --worker or --worker-cmd, not both");
    if (!command && !choice.name && !route->resumed && inherited && *inherited)
        command = inherited;
    if (!command)
        return choose_built_in(route, caste, choice.name, choice, grants, err);
    const struct worker *alias = worker_with_alias(command);
    /* A coding worker that is only the environment's default does not stop the other castes. */
    if (alias)
        return choose_built_in(route, caste,
                               caste->has_workers || choice.command ? alias->name : NULL, choice,
                               grants, err);
    if (read_command(route, command, grants, &route->argv, err) < 0)
        return error_context(err, "%s", choice.command ? "--worker-cmd" : WORKER_VARIABLE);
    route->name = copy_text("custom");
    route->limits_commands = true; /* The contract leaves that to the worker. */
    return 0;
}

void route_complete_settings(struct settings *settings, bool agent)
{
    auto_settings struct settings usual = settings_new();
    if (agent) {
        usual.budget.wall_clock_seconds = AGENT_SECONDS;
        usual.budget.max_provider_calls = usual.budget.max_actions = AGENT_STEPS;
        /* There an iteration is one step, and not a whole plan. */
        if (text_is(settings->planning_protocol, "react"))
            usual.budget.max_iterations = AGENT_STEPS;
    }
    settings_fill(settings, &usual, ANYWHERE);
    settings_complete(settings);
}

void route_free(struct route *route)
{
    free_at(&route->name);
    free_at(&route->own_program);
    free_at(&route->adapter_command);
    strings_free(&route->argv);
    strings_free(&route->programs);
    strings_free(&route->environment);
}
