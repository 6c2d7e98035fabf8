/* A command's answer to `skep complete`, which asks by giving it COMPLETION_REQUEST and then the
 * words that were typed after its name. The last of those is the one to complete.
 *
 * The answer's first line is a `struct completion`, as three numbers. Each further line is a word
 * that the command itself knows, a tab, and what it means. */
#pragma once

#include "common/options.h"

#define COMPLETION_REQUEST "--complete-words"

struct completion {
    enum value_kind kind;
    size_t start;         /* of the value within the last word, as after "--caste=" */
    size_t program_words; /* for VALUE_PROGRAM: how many words at the end are that program's */
};

void completion_begin(struct completion completion);
void completion_add(const char *word, const char *about);

/* The whole answer for a command line. It sets no option. */
void completion_answer(const struct command_line *command, char *const *words);

/* Reads an answer's first line. */
struct completion completion_read(const char *line);
