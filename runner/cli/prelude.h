/* What a command that uses the store does first. The struct owns its members. */
#pragma once

#include "common/options.h"
#include "runner/store/runs.h"

struct prelude {
    struct strings operands;
    struct store store;
    int abandoned; /* how many working folders it found dead, and removed */
};

#define auto_prelude cleanup(prelude_close)

/* Reads the command line, opens the store, and ends any run whose supervisor died.
 * Returns 1 if the command should go on; else what the command should return. */
int prelude_open(struct prelude *prelude, const struct command_line *command, char *const *argv,
                 struct error *err);
/* Its second half: opens the store, and finishes what a killed command left. */
int prelude_recover(struct prelude *prelude, struct error *err);
void prelude_close(struct prelude *prelude);

#define CARRY_OPTION(grants)                                                                       \
    {                                                                                              \
        "carry", "PATH", "offer an ignored directory of the checkout, copy-on-write",              \
            .list = &(grants)->carry                                                               \
    }

#define JSON_OPTION(variable)                                                                      \
    {                                                                                              \
        "json", NULL, "print JSON", .flag = &(variable)                                            \
    }
