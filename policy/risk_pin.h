/* Which files a verification command depends on by name. */
#pragma once

#include <stdbool.h>

/* Whether the shell command `pin` names `path`, which is relative to the root, or runs a well-known
 * tool that reads it unasked. No shell runs, so a doubtful case counts as named.
 * The pin starts in `directory`, which is "" for the root. */
bool risk_pin_names(const char *pin, const char *directory, const char *path);
