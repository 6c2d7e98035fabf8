/* Which of a repository's files decide what a set-up command installs. */
#pragma once

#include "common/text.h"

/* Appends what `command`, run in `directory`, may name: paths from the top of the repository, and
 * programs. */
void dependencies_named_by(const char *command, const char *directory, struct strings *paths,
                           struct strings *programs);

/* Whether a path is a manifest, a lock file or a package manager's configuration. */
bool dependencies_depend_on(const char *path);

/* Whether a path within HOME lies in a cache that is safe to keep whatever the tree: one of
 * downloads, or one that goes by content. */
bool dependencies_are_cached_in(const char *path);

/* Whether a path may be one of pip's lists; and the paths that such a list's text includes. */
bool dependencies_may_include(const char *path);
void dependencies_included_by(const char *path, const char *text, struct strings *paths);
