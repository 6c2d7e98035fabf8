/* The simple commands of a shell script, in the order in which they start. It runs nothing, and
 * reads any text as best it can. */
#pragma once

#include "common/text.h"

/* What stands in a word for the output of a command. */
#define SHELL_SUBSTITUTED "${_}"

/* It owns its members. */
struct shell_command {
    struct strings words; /* without quotes; variables are left as they are written */
    char *input, *output; /* the files of its redirections, or NULL */
    bool substituted;     /* its output becomes a word */
    bool piped;           /* its output goes to the next command */
};

struct shell_commands {
    struct shell_command *items;
    size_t count;
};

#define auto_shell_commands cleanup(shell_commands_free)

void shell_read(const char *text, struct shell_commands *commands);
void shell_commands_free(struct shell_commands *commands);
