/* .gitmodules, which is hostile. libgit2's reader would follow its includes to the host's files. */
#pragma once

#include "common/text.h"

/* The path that the text gives a submodule, for the caller to free, or NULL. */
char *gitmodules_path(const char *text, const char *name);
/* Whether a name, taken as a path, stays strictly below the directory that it starts from. */
bool gitmodules_name_is_safe(const char *name);
