/* What a command that uses the store does first. The struct owns its members. */
#pragma once

#include "common/options.h"
#include "runner/store/runs.h"

struct prelude {
    struct strings operands;
    struct store store;
};

#define auto_prelude cleanup(prelude_close)

/* Reads the command line, opens the store, and ends any run whose supervisor died.
 * Returns 1 if the command should go on; else what the command should return. */
int prelude_open(struct prelude *prelude, const struct command_line *command, char *const *argv,
                 struct error *err);
void prelude_close(struct prelude *prelude);

#define JSON_OPTION(variable)                                                                      \
    {                                                                                              \
        "json", NULL, "print JSON", .flag = &(variable)                                            \
    }
