/* Turning a failed step into the narrowest fix. Each result is the caller's to free, or NULL. */
#pragma once

#include "sandbox/sandbox.h"

/* Reads the host's settings under `proc`, which is "/proc" outside tests. */
char *advice_for_step(enum step step, int error_number, const char *proc);
