/* `skep agent` */
#include <errno.h>
#include <signal.h>

#include "common/contract/reply.h"
#include "common/display.h"
#include "policy/roles.h"
#include "runner/agent/adapters.h"
#include "runner/agent/spawn.h"
#include "runner/command/actions.h"
#include "runner/command/commands.h"
#include "runner/command/context.h"
#include "runner/command/instructions.h"
#include "runner/store/spawning.h"
#include "runner/supervisor/plan/policy.h"

#define RULE_COLUMNS "%-6s %-24s %s"

/* Status 3 always comes with a result, even if no run could be started. */
static cJSON *unstarted(const struct agent_spawn *spawn, const struct error *err)
{
    auto_free char *why = error_text(err);
    cJSON *result = json_object();
    json_set_text(result, "run_id", spawn->run_id);
    json_set_text(result, "status", "blocked");
    json_set_text(result, "error", why);
    return result;
}

static int spawn_and_tell(const struct store *store, struct agent_spawn spawn, const char *handoff,
                          struct error *err)
{
    auto_buffer struct buffer packet = {0};
    if (handoff && instructions_read(handoff, &packet, err) < 0)
        return error_context(err, "--handoff");
    spawn.handoff = handoff ? buffer_text(&packet) : NULL;
    /* A reader that leaves must not take the run with it. */
    signal(SIGPIPE, SIG_IGN);
    auto_json cJSON *result = spawn_run(store, &spawn, err);
    if (!result && err->usage && err->number == EPERM) {
        error_print(err);
        return state_exit_code(STATE_REJECTED);
    }
    if (!result && err->usage)
        return -1;
    if (!result)
        result = unstarted(&spawn, err);
    json_show(stdout, result);
    return state_exit_code(reply_is_blocked(result) ? STATE_FAILED : STATE_COMPLETED);
}

static int agent_spawn(const struct action *action, char *const *argv, struct error *err)
{
    auto_settings struct settings settings = settings_new();
    auto_free struct option_row *shared = settings_options(&settings, IN_SPAWN);
    struct agent_spawn spawn = {.settings = &settings};
    const char *handoff = NULL;
    bool quiet = false, json = false;
    const struct option_row options[] = {
        {"caller-role", "ROLE", "who asks; the policy must allow it", .text = &spawn.caller_role},
        {"target-role", "ROLE", "the role of the new agent", .text = &spawn.target_role},
        {"task-id", "LABEL", "the caller's name for the task", .text = &spawn.task_id},
        {"workspace-id", "LABEL", "the caller's name for the workspace",
         .text = &spawn.workspace_id},
        {"project-id", "LABEL", "the caller's name for the project", .text = &spawn.project_id},
        {"adapter", "NAME", "what runs the agent; $" ADAPTER_VARIABLE " by default",
         .text = &spawn.adapter, .completes = VALUE_ADAPTER},
        {"handoff", "FILE", "the agent's standard input; - passes on skep's own", .text = &handoff,
         .completes = VALUE_FILE},
        {"run-id", "ID", "an id of your own; a repeat gives that run's result",
         .text = &spawn.run_id},
        {"repo", "PATH", "work on this repository, and capture the change", .text = &spawn.repo,
         .completes = VALUE_REPOSITORY},
        {"quiet", NULL, "show no progress", .flag = &quiet},
        {"json", NULL, "changes nothing: the result is always JSON", .flag = &json},
        {0},
    };
    /* Its own come first, as some are required. */
    struct command_line command = action_line(action, shared);
    command.more_options = options;
    auto_context struct command_context context = {0};
    int status = command_context_open(&context, &command, argv, err);
    spawn.progress = quiet ? NULL : stderr;
    if (status <= 0)
        return status;
    const struct policy_subject subject = {.repo = spawn.repo};
    if (policy_take(&settings, IN_SPAWN, &context.store, subject, err) < 0)
        return -1;
    return spawn_and_tell(&context.store, spawn, handoff, err);
}

static int check_role(const char *role, struct error *err)
{
    return text_is(role, ANY_ROLE) ? 0 : roles_check_name(role, "a role", err);
}

static int edit_policy(const struct store *store, void *operands, struct error *err)
{
    const struct strings *words = operands;
    const char *verb = words->items[0];
    if (text_is(verb, "reset") && words->count == 1)
        return spawning_save_policy(store, NULL, err);
    if ((!text_is(verb, "allow") && !text_is(verb, "deny")) || words->count == 1)
        return error_usage(err, "agent policy takes allow CALLER [TARGET], deny CALLER [TARGET], "
                                "reset, or nothing");
    const char *caller = words->items[1], *target = words->count > 2 ? words->items[2] : ANY_ROLE;
    if (check_role(caller, err) < 0 || check_role(target, err) < 0)
        return -1;
    auto_json cJSON *rules = spawning_policy(store, err);
    if (!rules)
        return -1;
    roles_set(rules, caller, target, text_is(verb, "allow"));
    return spawning_save_policy(store, rules, err);
}

static void print_rules(const cJSON *rules)
{
    display_line(stdout, COLOUR_BOLD, RULE_COLUMNS, "RULE", "CALLER", "TARGET");
    json_each (rule, rules)
        display_line(stdout, COLOUR_NONE, RULE_COLUMNS, json_flag(rule, "allow") ? "allow" : "deny",
                     json_text(rule, "caller", ""), json_text(rule, "target", ""));
    puts("The last rule that matches decides. A spawn that none matches is denied.");
}

static int agent_policy(const struct action *action, char *const *argv, struct error *err)
{
    bool json = false;
    const struct option_row options[] = {JSON_OPTION(json), {0}};
    const struct command_line command = action_line(action, options);
    auto_context struct command_context context = {0};
    const struct store *store = &context.store;
    int status = command_context_open(&context, &command, argv, err);
    if (status <= 0)
        return status;
    if (context.operands.count && store_transact(store, edit_policy, &context.operands, err) < 0)
        return -1;
    auto_json cJSON *rules = spawning_policy(store, err);
    if (rules && json)
        json_show(stdout, rules);
    else if (rules)
        print_rules(rules);
    return rules ? 0 : -1;
}

static int show_adapters(const struct store *store, bool json, struct error *err)
{
    auto_json cJSON *list = adapters_list(store, err);
    if (list && json)
        json_show(stdout, list);
    json_each (entry, json ? NULL : list) {
        const char *broker = json_text(entry, "broker", NULL);
        display_line(stdout, COLOUR_NONE, "%-12s %s%s%s", json_text(entry, "name", ""),
                     json_text(entry, "command", json_text(entry, "summary", "")),
                     broker ? "    # with a broker to " : "", broker ? broker : "");
    }
    return list ? 0 : -1;
}

static int agent_adapters(const struct action *action, char *const *argv, struct error *err)
{
    bool json = false;
    const struct option_row options[] = {JSON_OPTION(json), {0}};
    const struct command_line command = action_line(action, options);
    auto_context struct command_context context = {0};
    int status = command_context_open(&context, &command, argv, err);
    return status <= 0 ? status : show_adapters(&context.store, json, err);
}

static int agent_register(const struct action *action, char *const *argv, struct error *err)
{
    const char *line = NULL, *broker = NULL;
    bool json = false;
    const struct option_row options[] = {
        {"cmd", "CMD", "what to run, as the subprocess adapter would", .text = &line,
         .completes = VALUE_FILE},
        {"broker", "KIND", "let it call anthropic, openai, gemini or ollama", .text = &broker,
         .completes = VALUE_PROVIDER},
        JSON_OPTION(json),
        {0},
    };
    const struct command_line command = action_line(action, options);
    auto_context struct command_context context = {0};
    int status = command_context_open(&context, &command, argv, err);
    if (status <= 0)
        return status;
    if (!line)
        return error_usage(err, "agent register needs --cmd CMD");
    if (adapters_register(&context.store, context.operands.items[0], line, broker, err) < 0)
        return -1;
    return show_adapters(&context.store, json, err);
}

static int agent_unregister(const struct action *action, char *const *argv, struct error *err)
{
    const struct option_row options[] = {{0}};
    const struct command_line command = action_line(action, options);
    auto_context struct command_context context = {0};
    int status = command_context_open(&context, &command, argv, err);
    return status <= 0 ? status
                       : spawning_remove_adapter(&context.store, context.operands.items[0], err);
}

static const struct action actions[] = {
    {{"agent spawn", "",
      "Runs an agent in the sandbox, and prints its result. The first five options are required.",
      .most = 0},
     .run = agent_spawn},
    {{"agent policy", "[allow|deny CALLER [TARGET] | reset]",
      "Shows or changes which role may spawn which. '*' is any role, as is a missing TARGET.",
      .most = 3, .choices = CHOICES("allow", "deny", "reset")},
     .run = agent_policy},
    {{"agent adapters", "", "Lists the adapters.", .most = 0}, .run = agent_adapters},
    {{"agent register", "NAME", "Adds an adapter of your own, in place of any of that name.",
      .fewest = 1, .most = 1},
     .run = agent_register},
    {{"agent unregister", "NAME", "Removes an adapter of your own.", .fewest = 1, .most = 1,
      .completes = VALUE_ADAPTER},
     .run = agent_unregister},
    {.run = NULL},
};

int command_agent(char *const *argv, struct error *err)
{
    return actions_dispatch("agent", actions, argv, err);
}
