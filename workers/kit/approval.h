/* Asking the operator for the commands that the task's allow-list does not cover. */
#pragma once

#include "workers/kit/work.h"

/* Returns 0 if every one of these shell commands may run. Otherwise it asks for the others in one
 * request, and the error that it returns leaves the task pending. */
int work_require_commands(struct work *work, const struct strings *commands, struct error *err);
