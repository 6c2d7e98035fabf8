/* The syntax of a git configuration file. Includes are not followed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* What a file holds, in its order. Git ignores the case of sections and keys, so they come in lower
 * case. */
struct config_file_visitor {
    void (*section)(void *context, const char *name); /* "section" or "section.subsection" */
    void (*setting)(void *context, const char *key, const char *value); /* NULL for a bare key */
    void (*comment)(void *context);
    void *context;
};

/* Gives false if it stopped at a line that git would refuse, or that holds a NUL. */
bool config_file_visit(const char *text, size_t length, const struct config_file_visitor *visitor);
