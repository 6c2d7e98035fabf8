/* Git's wildcards: "*", "?", "[...]", "**" and the backslash, on bytes. */
#pragma once

#include <stdbool.h>

#define GLOB_SPECIAL "*?[\\"

/* Only "**" and a slash match a slash, and a malformed glob matches nothing. It allocates nothing,
 * and takes time in proportion to the product of the two lengths at worst. */
bool glob_matches(const char *glob, const char *path);
/* False for a glob that is malformed, or has a set that holds nothing. */
bool glob_can_match(const char *glob);
