/* What a --help text says about a command line. The struct owns its members. */
#pragma once

#include "common/error.h"
#include "common/text.h"

struct help {
    /* Each way to call it, as the words after "skep" less the options: "memory approve ID...".
     * A word in lower case is literal, and "|" parts its alternatives. */
    struct strings forms;
    /* Three lists in step, with a row for each option, or in the front's help each command. */
    struct strings names;     /* an option's has its dashes */
    struct strings arguments; /* "" for none */
    struct strings abouts;
};

#define auto_help cleanup(help_free)

/* Reads the help of `skep COMMAND ACTION`, in place of what `help` held. Either may be NULL. */
int help_read(struct help *help, const char *command, const char *action, struct error *err);
/* The index of a row, or the count of rows if there is none of that name. */
size_t help_row(const struct help *help, const char *name);
/* Adds what may follow the `operands`, which start with the command: literals such as "setup", and
 * names such as "REPO". */
void help_next(const struct help *help, const struct strings *operands, struct strings *next);
/* Adds the words of a row's "a, b or c". */
void help_choices(const char *about, struct strings *choices);
void help_free(struct help *help);
