#include "workers/registry.h"

#include "common/text.h"

#define MODULE "python -m skep.workers."
#define CLAUDE_CODE                                                                                \
    .api = "anthropic", .limits_commands = true, .command_variable = "SKEP_CLAUDE_CODE_CMD",       \
    .default_command = "claude", .install = "npm install -g @anthropic-ai/claude-code"

const struct worker workers[] = {
    {.name = "local",
     .summary = "Applies a unified diff or a JSON plan; no model",
     .limits_commands = true},
    {.name = "shell",
     .summary = "Runs SKEP_SHELL_WORKER_CMD with the instructions as last argument",
     .alias = MODULE "shell_worker",
     .command_variable = "SKEP_SHELL_WORKER_CMD"},
    {.name = "claude", .summary = "Claude Code", .alias = MODULE "claude_code", CLAUDE_CODE},
    {.name = "codex",
     .summary = "Codex",
     .api = "openai",
     .alias = MODULE "codex",
     .command_variable = "SKEP_CODEX_CMD",
     .default_command = "codex",
     .install = "npm install -g @openai/codex"},
    {.name = "aider",
     .summary = "Aider",
     .api = "openai",
     .alias = MODULE "aider",
     .command_variable = "SKEP_AIDER_CMD",
     .default_command = "aider",
     .install = "pipx install aider-chat"},
    {.name = "ollama",
     .summary = "Plans with a saved model provider",
     .alias = MODULE "ollama",
     .program = "skep-worker-web",
     .api = ANY_API,
     .limits_commands = true},
    {.name = "subprocess",
     .summary = "Runs a command with the hand-off on standard input",
     .internal = true,
     .spawned = true,
     .command_variable = "FULCRUM_AGENT_SUBPROCESS_CMD"},
    {.name = "claude-code",
     .summary = "Claude Code, run as --worker claude runs it",
     .internal = true,
     .spawned = true,
     CLAUDE_CODE},
    {.name = "stub",
     .summary = "Returns $FULCRUM_AGENT_STUB_DIR/RUN_ID.json, marked as canned",
     .internal = true,
     .spawned = true},
    {.name = "skill",
     .summary = "Claude Code, on a skill's prompt and with its tools",
     .internal = true,
     CLAUDE_CODE},
    {0},
};

const struct worker *worker_named(const char *name)
{
    for (const struct worker *worker = workers; worker->name; worker++) {
        if (text_is(name, worker->name))
            return worker;
    }
    return NULL;
}

const struct worker *worker_with_alias(const char *command)
{
    for (const struct worker *worker = workers; worker->name; worker++) {
        if (text_is(worker->alias, command))
            return worker;
    }
    return NULL;
}
