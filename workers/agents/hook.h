/* Holding Claude Code to the shell allow-list: it asks our own program before each command.
 * This is a guard rail. The sandbox is the boundary. */
#pragma once

#include "common/contract/task.h"

/* `skep-worker HOOK_OPTION RULES` judges the tool call on its standard input. */
#define HOOK_OPTION "--judge-command"

bool hook_allows(const struct task *task, const char *command);

/* The value of Claude Code's --settings that installs the hook. The caller frees it. */
char *hook_settings(const struct task *task, struct error *err);

/* Gives the exit status. */
int hook_main(const char *rules);
