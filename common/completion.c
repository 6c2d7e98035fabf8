#include "common/completion.h"

#include <stdlib.h>
#include <string.h>

/* What the words before the last one amount to. */
struct typed {
    struct strings spent;             /* options that were given, and do not repeat */
    const struct option_row *waiting; /* the option that lacks its value */
    size_t operands;
    bool options_ended;
};

void completion_begin(struct completion completion)
{
    printf("%d %zu %zu\n", (int)completion.kind, completion.start, completion.program_words);
}

struct completion completion_read(const char *line)
{
    char *rest;
    struct completion completion = {.kind = (enum value_kind)strtoul(line, &rest, 10)};
    completion.start = strtoul(rest, &rest, 10);
    completion.program_words = strtoul(rest, &rest, 10);
    return completion;
}

void completion_add(const char *word, const char *about)
{
    printf("%s\t%s\n", word, about);
}

static void offer_value(enum value_kind kind, const char *const *choices, size_t start)
{
    completion_begin((struct completion){kind, .start = start});
    for (; choices && *choices; choices++)
        completion_add(*choices, "");
}

static void offer_options(const struct command_line *command, const struct typed *typed)
{
    completion_begin((struct completion){.kind = VALUE_TEXT});
    options_each (row, command) {
        auto_free char *option = format("--%s", row->name);
        if (!strings_has(&typed->spent, row->name))
            completion_add(option, row->help);
    }
    completion_add("--help", "show the help");
}

static void offer(const struct command_line *command, const struct typed *typed, const char *word)
{
    bool option = !typed->options_ended && *word == '-';
    bool full = !*command->operands || typed->operands >= command->most;
    const char *equals = option ? strchr(word, '=') : NULL;
    const struct option_row *joined = equals ? options_find(command, word) : NULL;
    if (typed->waiting)
        offer_value(typed->waiting->completes, typed->waiting->choices, 0);
    else if (joined)
        offer_value(joined->completes, joined->choices, (size_t)(equals + 1 - word));
    else if (option || (full && !typed->options_ended))
        offer_options(command, typed);
    else if (!typed->operands)
        offer_value(command->completes, command->choices, 0);
    else
        offer_value(VALUE_TEXT, NULL, 0);
}

static void read_word(const struct command_line *command, struct typed *typed, const char *word)
{
    const struct option_row *row = options_find(command, word);
    if (typed->waiting) {
        typed->waiting = NULL;
    } else if (typed->options_ended || !word_is_option(word)) {
        typed->operands++;
    } else if (text_is(word, "--")) {
        typed->options_ended = true;
    } else if (row) {
        typed->waiting = row->argument && !strchr(word, '=') ? row : NULL;
        if (!row->list && !row->repeats)
            strings_add(&typed->spent, row->name);
    }
}

static bool starts_program(const struct command_line *command, const struct typed *typed,
                           const char *word)
{
    return command->operands_end_it && !typed->waiting && (typed->options_ended || *word != '-');
}

void completion_answer(const struct command_line *command, char *const *words)
{
    struct typed typed = {0};
    size_t left = 0;
    while (words[left])
        left++;
    for (; left > 1 && !starts_program(command, &typed, *words); left--)
        read_word(command, &typed, *words++);
    if (left && starts_program(command, &typed, *words))
        completion_begin((struct completion){VALUE_PROGRAM, .program_words = left});
    else
        offer(command, &typed, left ? *words : "");
    strings_free(&typed.spent);
}
