/* What a path is for, judged by its name alone. */
#pragma once

#include <stdbool.h>

enum path_role {
    PATH_CI_CONFIG,
    PATH_HOOK,
    PATH_GIT_ATTRIBUTES,
    PATH_GIT_MODULES,
    PATH_ROLE_COUNT,
};

struct path_roles {
    bool has[PATH_ROLE_COUNT];
};

/* `path` is relative to the root. A spelling that opens the same file on macOS or Windows has the
 * same roles. */
struct path_roles risk_path_roles(const char *path);
