/* skep-observe, which runs in the job: it switches the observers on, and becomes the command.
 * Whatever it cannot do only loses the names of tests, so none of these fails. */
#pragma once

#include "common/text.h"
#include "runner/observe/places.h"

/* variables.c: puts `entry` first in a variable that is a list, unless it is there already. */
void variable_prepend(const char *name, const char *entry, char separator);

/* python.c: has every Python load the observer. Virtual environments are looked for in `places`.
 * False if that took PYTHONPATH, which the pin may replace. */
bool python_observe(const struct strings *places);
/* The same through PYTHONPATH, for an interpreter that is about to start. */
void python_observe_by_path(void);

/* node.c: has every Node.js load the observer. */
void node_observe(void);
/* The same for one that is about to start. */
void node_observe_one(char **argv);

/* shims.c: puts JOB_OBSERVERS/shims/NAME first on PATH, for each NAME that is a program on PATH
 * and is not in the NULL-terminated list. */
void shims_offer(const char *const *unwanted);
/* Gives the program on PATH that a shim stands for, which the caller frees; or NULL. */
char *shim_find_program(const char *shim);
