/* Reading what an installed program says that it needs. It may come from a checkout, where a commit
 * chooses its text. A file that cannot be read needs nothing: these fail only if the inspector
 * does.
 */
#pragma once

#include "runner/inspector/inspector.h"

/* Appends the names of the dependencies in the package.json at `path`. */
int package_read_dependencies(struct inspector *inspector, const char *path, struct strings *names,
                              struct error *err);

/* It owns its members. */
struct script_needs {
    char *interpreter; /* as its #! line names it, past `env`; NULL if there is none */
    /* If it is a small shell script: the first two words after each `exec`. Where there is only
     * one, the argument is "". */
    struct strings programs, arguments;
};

/* Fills a zeroed struct. */
int script_read_needs(struct inspector *inspector, const char *path, struct script_needs *needs,
                      struct error *err);
void script_needs_free(struct script_needs *needs);
