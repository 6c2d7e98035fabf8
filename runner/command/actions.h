/* Commands whose first word is an action, as in `skep project setup`. One table gives the dispatch,
 * the help and the completion. */
#pragma once

#include "common/options.h"

/* A table ends with a zeroed row. */
struct action {
    struct command_line line; /* named in full, "project setup"; `run` supplies the options */
    int (*run)(const struct action *action, char *const *argv, struct error *err);
    const void *data; /* tells apart the actions that share a `run` */
};

/* Takes the words after the command's name, and gives what the action does. */
int actions_dispatch(const char *command, const struct action *actions, char *const *argv,
                     struct error *err);

/* The action's command line, with options that point into the caller's variables. */
struct command_line action_line(const struct action *action, const struct option_row *options);
