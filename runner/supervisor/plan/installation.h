/* What a program needs to see of the host in order to run: its installation, and no more. */
#pragma once

#include "runner/inspector/inspector.h"

/* The first program of that name on the operator's PATH, or NULL. The caller frees it.
 * A version manager's shim is passed over: it needs the manager's whole setup. */
char *installation_locate(const char *name);

/* Appends the program at an absolute path, and then what it leads to: its links, its npm package
 * with that package's dependencies, its interpreter with the Python environment around it, and
 * whatever a small shell launcher execs. */
int installation_add(struct inspector *inspector, const char *program, struct strings *paths,
                     struct error *err);
