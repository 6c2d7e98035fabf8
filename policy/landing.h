/* What --auto-approve may land with no one looking. */
#pragma once

#include "common/error.h"
#include "policy/risk.h"

#define AUTO_APPROVE_MOST_FILES 10

/* Whether the change is to a known manifest or lock file, and alters only dependency versions. */
bool change_only_bumps_versions(const struct change *change);

/* Whether a path, relative to the top of the repository, matches an --auto-approve-path pattern. */
bool landing_pattern_matches(const char *pattern, const char *path);
/* Refuses, as a usage error, a pattern that could match nothing. */
int landing_pattern_check(const char *option, const char *pattern, struct error *err);
