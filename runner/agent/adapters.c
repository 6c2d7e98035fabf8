#include "runner/agent/adapters.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/path.h"
#include "common/words.h"
#include "policy/apis.h"
#include "policy/roles.h"
#include "runner/store/spawning.h"
#include "runner/supervisor/plan/route.h"

#define SUBPROCESS "subprocess"
#define CLAUDE_CODE "claude-code"
#define CLAUDE_VARIABLE "FULCRUM_CLAUDE_BIN"

static const char *setting(const char *variable)
{
    const char *value = getenv(variable);
    return value && value[strspn(value, " \t\r\n")] ? value : NULL;
}

cJSON *adapters_list(const struct store *store, struct error *err)
{
    auto_json cJSON *registered = spawning_adapters(store, err);
    if (!registered)
        return NULL;
    cJSON *list = json_list();
    for (const struct worker *worker = workers; worker->name; worker++) {
        if (!worker->spawned)
            continue;
        cJSON *entry = json_append(list, json_object());
        json_set_text(entry, "name", worker->name);
        json_set_text(entry, "summary", worker->summary);
        json_set_flag(entry, "built_in", true);
    }
    json_each (adapter, registered)
        json_set_flag(json_append(list, json_copy(adapter)), "built_in", false);
    return list;
}

static const struct worker *known_agent(const char *program)
{
    for (const struct worker *worker = workers; worker->name; worker++) {
        if (!worker->internal && text_is(worker->default_command, path_name(program)))
            return worker;
    }
    return NULL;
}

/* A known program's bare name means the very one that its own worker would run. */
static int read_command(struct adapter *adapter, const char *line, struct error *err)
{
    auto_strings struct strings words = {0};
    if (words_split(line, &words, err) < 0)
        return error_context(err, "the command of the %s adapter", adapter->name);
    const struct worker *agent = adapter->agent = known_agent(words.items[0]);
    if (agent && !text_is(agent->api, ANY_API))
        replace_text(&adapter->broker, copy_text(agent->api));
    if (!agent || strchr(words.items[0], '/')) {
        adapter->command = copy_text(line);
        return 0;
    }
    const char *named = setting(agent->command_variable);
    auto_free char *program = named ? copy_text(named) : route_locate_agent(agent, err);
    if (!program)
        return -1;
    auto_free char *arguments = words_join(words.items + 1);
    adapter->command = format("%s %s", program, arguments);
    return 0;
}

/* It is one path, and not a command line. */
static int read_claude_path(struct adapter *adapter, struct error *err)
{
    const char *given = setting(CLAUDE_VARIABLE);
    if (!given)
        return 0;
    auto_free char *path = text_trim(given);
    if (*path == '/' && file_is_regular(path) && access(path, X_OK) == 0) {
        adapter->command = words_quote(path);
        return 0;
    }
    error_usage(err, CLAUDE_VARIABLE " is %s, which is not %s", path,
                *path == '/' ? "an executable file" : "an absolute path");
    return error_fix(err, "set it to Claude Code's whole path, with no arguments, or unset it");
}

static int take_entry(struct adapter *adapter, const cJSON *entry, struct error *err)
{
    adapter->name = json_copy_text(entry, "name");
    adapter->broker = json_copy_text(entry, "broker");
    adapter->worker = worker_named(json_flag(entry, "built_in") ? adapter->name : SUBPROCESS);
    if (text_is(adapter->worker->name, CLAUDE_CODE))
        return read_claude_path(adapter, err);
    if (!text_is(adapter->worker->name, SUBPROCESS))
        return 0;
    const char *variable = adapter->worker->command_variable;
    const char *line = json_text(entry, "command", setting(variable));
    if (line)
        return read_command(adapter, line, err);
    error_usage(err, "the " SUBPROCESS " adapter has no command to run");
    return error_fix(err, "set one: export %s='my-agent --option'", variable);
}

int adapter_find(struct adapter *adapter, const struct store *store, const char *name,
                 struct error *err)
{
    auto_json cJSON *list = adapters_list(store, err);
    auto_strings struct strings names = {0};
    if (!list)
        return -1;
    name = name ? name : setting(ADAPTER_VARIABLE);
    json_each (entry, list) {
        if (text_is(name, json_text(entry, "name", "")))
            return take_entry(adapter, entry, err);
        strings_add(&names, json_text(entry, "name", ""));
    }
    auto_free char *choices = strings_join(&names, ", ");
    if (name)
        error_usage(err, "there is no adapter called %s", name);
    else
        error_usage(err, "no adapter is named");
    return error_fix(err, "set --adapter or " ADAPTER_VARIABLE " to one of: %s", choices);
}

void adapter_free(struct adapter *adapter)
{
    free_at(&adapter->name);
    free_at(&adapter->command);
    free_at(&adapter->broker);
}

/* With the paths in it made absolute, as it will be spawned from elsewhere. A program's bare name
 * is looked up at each spawn, and so outlives an upgrade. The caller frees it. */
static char *settle_command(const char *command, struct error *err)
{
    const struct worker_choice choice = {SUBPROCESS, .adapter_command = command};
    cleanup(route_free) struct route route = {0};
    auto_strings struct strings typed = {0};
    auto_strings struct strings settled = {0};
    if (words_split(command, &typed, err) < 0)
        return NULL;
    if (text_is(typed.items[0], path_name(typed.items[0])) && known_agent(typed.items[0]))
        return words_join(typed.items);
    if (route_choose(&route, &spawn_caste, choice, &(struct grants){0}, err) < 0 ||
        words_split(route.adapter_command, &settled, err) < 0)
        return NULL;
    if (!strchr(typed.items[0], '/'))
        replace_text(settled.items, copy_text(typed.items[0]));
    return words_join(settled.items);
}

int adapters_register(const struct store *store, const char *name, const char *command,
                      const char *broker, struct error *err)
{
    const struct worker *taken = worker_named(name);
    if (taken && taken->spawned)
        return error_usage(err, "%s is a built-in adapter; choose another name", name);
    if (roles_check_name(name, "an adapter", err) < 0)
        return -1;
    if (broker && !api_of_kind(broker))
        return error_usage(err, "--broker is anthropic, openai, gemini or ollama, not \"%s\"",
                           broker);
    auto_free char *settled = settle_command(command, err);
    if (!settled)
        return error_context(err, "--cmd");
    auto_json cJSON *adapter = json_object();
    json_set_text(adapter, "name", name);
    json_set_text(adapter, "command", settled);
    json_set_text(adapter, "broker", broker);
    return spawning_save_adapter(store, adapter, err);
}
