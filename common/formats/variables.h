/* The variables of a makefile or a shell script, as far as its text gives their values. */
#pragma once

#include "common/text.h"

/* A zeroed struct is empty. */
struct variables {
    struct strings names, values;
};

#define auto_variables cleanup(variables_free)

/* NULL if it has no value. */
const char *variables_get(const struct variables *variables, const char *name);
void variables_set(struct variables *variables, const char *name, const char *value);
void variables_free(struct variables *variables);

/* These replace each variable that has a value, and write any other as ${NAME}. Of make's
 * functions only `wildcard` is kept, as its patterns, and `shell`, as the shell's own $(...).
 * The caller frees the result. */
char *variables_expand_make(const struct variables *variables, const char *text);
char *variables_expand_shell(const struct variables *variables, const char *text);
