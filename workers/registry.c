#include "workers/registry.h"

#include "common/text.h"

#define MODULE "python -m skep.workers."

const struct worker workers[] = {
    {.name = "local",
     .summary = "Applies a unified diff or a JSON plan; no model",
     .limits_commands = true,
     .built = true},
    {.name = "shell",
     .summary = "Runs SKEP_SHELL_WORKER_CMD with the instructions as last argument",
     .alias = MODULE "shell_worker",
     .built = true,
     .command_variable = "SKEP_SHELL_WORKER_CMD"},
    {.name = "claude",
     .summary = "Claude Code",
     .api = "anthropic",
     .limits_commands = true,
     .alias = MODULE "claude_code",
     .built = true,
     .command_variable = "SKEP_CLAUDE_CODE_CMD",
     .default_command = "claude",
     .install = "npm install -g @anthropic-ai/claude-code"},
    {.name = "codex",
     .summary = "Codex",
     .api = "openai",
     .alias = MODULE "codex",
     .built = true,
     .command_variable = "SKEP_CODEX_CMD",
     .default_command = "codex",
     .install = "npm install -g @openai/codex"},
    {.name = "aider",
     .summary = "Aider",
     .api = "openai",
     .alias = MODULE "aider",
     .built = true,
     .command_variable = "SKEP_AIDER_CMD",
     .default_command = "aider",
     .install = "pipx install aider-chat"},
    {.name = "ollama",
     .summary = "Plans with a saved model provider",
     .alias = MODULE "ollama",
     .program = "skep-worker-web",
     .api = ANY_API,
     .limits_commands = true,
     .built = true},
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
