/* Which shell commands a limited worker may run. They are judged as an argv, never as text, so
 * that nothing can ride on an allowed command's tail. In a list, each argv is held as words_join
 * spells it. */
#pragma once

#include "common/error.h"
#include "common/text.h"

/* Appends the argv that stands for a shell command: its words, if a shell would do no more than
 * unquote them and run the first; otherwise "/bin/sh", "-c" and the command. */
void command_argv(const char *command, struct strings *argv);

/* Whether `argv` starts with all the words of one of `prefixes`, or is one of `approved`. */
bool command_allowed(const struct strings *argv, const struct strings *prefixes,
                     const struct strings *approved);

/* Reads one --shell-allow value, and gives it in one spelling for the caller to free. */
char *command_prefix_parse(const char *text, struct error *err);
