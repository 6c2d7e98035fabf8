/* The run fixture, with a scripted model. Each `skep` that a test starts has a network of its own,
 * on which there is only api.py, and a dummy key for it. */
#pragma once

#include "tests/system/run/fixture.h"

#define DUMMY_KEY "sk-dummy-0123456789"

void model_enter(void);
/* The same, with stand-ins for claude, codex and aider in ~/.local/bin, first on PATH. */
void model_enter_with_standins(void);

/* After either: from here on all commands share one network, and one api.py that stays up. */
void model_keep_running(void);

/* Puts a directory first on PATH. */
void path_prepend(const char *directory);

/* Sets the model's turns, as api.py describes them, and forgets the calls so far. */
void model_script(const char *turns);
/* All the calls that it has had, a line each. */
const char *api_calls(void);

/* The last run's commands and edits, in order: "$ COMMAND", "= STATUS" and "CHANGE PATH" lines,
 * from the start of the agent program to its end. */
const char *agent_acts(void);
