/* Path names. A `char *` result is the caller's to free. */
#pragma once

#include "common/text.h"

/* Joins with one slash. An empty side gives the other. */
char *path_join(const char *directory, const char *name);
/* All before the last slash: "/" for "/a", "" for "a". */
char *path_parent(const char *path);
const char *path_name(const char *path);

/* What follows `directory` in `path`: "" if they are equal, NULL if `path` is not within it. */
const char *path_within(const char *path, const char *directory);
bool path_within_any(const char *path, const struct strings *directories);

/* Resolves ".", ".." and repeated slashes by name alone. A relative path keeps leading "..". */
char *path_tidy(const char *path);
/* Tidied, and joined to the working directory if it is relative. Links are kept, except before a
 * "..", where only the kernel can say where the path leads. */
char *path_absolute(const char *path);
/* With links resolved as far as the path exists, and the rest appended. */
char *path_resolve(const char *path);
/* A link's target, or NULL with errno set. */
char *path_read_link(int directory, const char *path);

/* Appends every executable file called `name` in a PATH-style list, in order. */
void path_search(const char *name, const char *search_path, struct strings *found);
