/* Running a coding worker that is another program: one of agents/, or any command at all. */
#pragma once

#include "workers/kit/work.h"
#include "workers/registry.h"

int adapter_perform(const struct worker *worker, struct work *work, struct error *err);
/* Appends the words of the command in its variable, or of its default one. */
int adapter_command(const struct worker *worker, struct strings *argv, struct error *err);
