/* Reading a git directory of the user's that may have no checkout, such as a submodule's. */
#pragma once

#include "common/text.h"
#include "runner/workspace/git/git.h"

/* Its settings, the user's own included, for the caller to free. NULL if it is no repository. */
git_config *git_directory_config(const char *git_directory);
/* Appends its object directory, and then those that it borrows from. */
void git_directory_objects(const char *git_directory, struct strings *found);
/* False if we are root, and another user's repository names a path that is not that user's. */
bool git_directory_may_name(const char *git_directory, const char *path);
