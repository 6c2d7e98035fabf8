/* Command lines, described by a table that also gives the help text. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "common/error.h"
#include "common/text.h"

/* Exactly one of the last six members is set. A table ends with a zeroed row. */
struct option_row {
    const char *name;     /* without the dashes */
    const char *argument; /* its name in the help; NULL for a flag */
    const char *help;
    bool zero_allowed;
    bool *flag;
    const char **text;    /* points into argv */
    struct strings *list; /* the option may be repeated */
    int64_t *count;       /* a whole number */
    int64_t *duration_ms; /* seconds, with an optional fraction and unit */
    int64_t *bytes;       /* a size, with an optional fraction and unit */
};

struct command_line {
    const char *name;     /* as typed after "skep" */
    const char *operands; /* their names in the help */
    const char *about;
    const struct option_row *options;
    size_t fewest, most;  /* operands */
    bool operands_end_it; /* the first operand starts another program's command line */
};

/* Reads the words after the command's name. Options may stand before or after operands.
 * Returns 1 if it printed the help, which leaves nothing else to do. */
int options_parse(const struct command_line *command, char *const *argv, struct strings *operands,
                  struct error *err);

/* A variable of the environment; `fallback` if it is unset or empty. */
const char *setting_or(const char *variable, const char *fallback);

/* Reads a size such as 1.5G. `setting` is the option or variable that it was given for. */
int size_parse(const char *setting, const char *value, int64_t *size, struct error *err);

/* The candidate that `word` is most likely a slip for, or NULL. */
const char *closest_word(const char *word, const struct strings *candidates);
