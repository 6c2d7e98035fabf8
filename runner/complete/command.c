/* `skep complete`. It learns commands, actions and options from --help, so it cannot fall behind.
 */
#include <ctype.h>
#include <string.h>

#include "common/options.h"
#include "common/places.h"
#include "runner/cli/commands.h"
#include "runner/complete/help.h"
#include "runner/complete/values.h"

/* A command line, as far as it has been read. */
struct line {
    struct help help;        /* of the deepest command or action that it names */
    struct strings operands; /* from the command on */
    const char *action;
    const char *option; /* one that still lacks its value */
    bool options_ended;
};

static void line_free(struct line *line)
{
    help_free(&line->help);
    strings_free(&line->operands);
}

static const char *argument_of(const struct line *line, const char *option)
{
    if (!line->operands.count)
        return text_is(option, "--home") ? "DIR" : "";
    size_t row = help_row(&line->help, option);
    return row < line->help.names.count ? line->help.arguments.items[row] : "";
}

static bool expects(const struct line *line, const char *word)
{
    auto_strings struct strings next = {0};
    help_next(&line->help, &line->operands, &next);
    return strings_has(&next, word);
}

/* Only a command or action that the help names is run for its own help, never what was typed. */
static int read_operand(struct line *line, const char *word, struct error *err)
{
    size_t depth = line->operands.count;
    if (depth == 0 && text_is(word, "help"))
        return 0;
    bool known = depth == 0 ? help_row(&line->help, word) < line->help.names.count
                            : depth == 1 && islower((unsigned char)*word) && expects(line, word);
    strings_add(&line->operands, word);
    if (depth == 0 && !known)
        help_free(&line->help);
    if (depth == 1 && known)
        line->action = word;
    return known ? help_read(&line->help, line->operands.items[0], line->action, err) : 0;
}

static bool is_option(const struct line *line, const char *word)
{
    return !line->option && !line->options_ended && word[0] == '-';
}

static int read_word(struct line *line, const char *word, struct error *err)
{
    if (line->option) {
        if (!line->operands.count && *word)
            places_choose_state(word);
        line->option = NULL;
    } else if (!is_option(line, word) || !word[1]) {
        return read_operand(line, word, err);
    } else if (text_is(word, "--")) {
        line->options_ended = true;
    } else if (!line->operands.count && text_starts(word, "--home=")) {
        places_choose_state(strchr(word, '=') + 1);
    } else if (*argument_of(line, word)) {
        line->option = word;
    }
    return 0;
}

static void offer_rows(const struct line *line, const char *typed)
{
    puts("words");
    for (size_t i = 0; i < line->help.names.count; i++)
        value_offer(typed, line->help.names.items[i], line->help.abouts.items[i]);
    if (*typed != '-')
        return;
    value_offer(typed, "--help", "show the help");
    if (!line->operands.count) {
        value_offer(typed, "--home", "the state directory");
        value_offer(typed, "--version", "show the version");
    }
}

static struct slot slot_of(const struct line *line, const char *typed)
{
    return (struct slot){.command = line->operands.count ? line->operands.items[0] : "",
                         .action = line->action ? line->action : "",
                         .option = "",
                         .about = "",
                         .typed = typed};
}

static int offer_value(const struct line *line, const char *option, const char *typed,
                       struct error *err)
{
    struct slot slot = slot_of(line, typed);
    slot.option = option;
    slot.name = argument_of(line, option);
    size_t row = help_row(&line->help, option);
    if (row < line->help.names.count)
        slot.about = line->help.abouts.items[row];
    puts(values_kind(&slot));
    return *slot.name ? values_offer(&slot, err) : 0;
}

static int offer_operand(const struct line *line, const char *typed, struct error *err)
{
    auto_strings struct strings next = {0};
    help_next(&line->help, &line->operands, &next);
    if (!next.count) {
        if (*typed || line->options_ended)
            puts("words");
        else
            offer_rows(line, "-");
        return 0;
    }
    struct slot slot = slot_of(line, typed);
    slot.name = next.items[0];
    puts(values_kind(&slot));
    strings_each (word, &next) {
        if (islower((unsigned char)*word))
            value_offer(typed, word, "");
    }
    return values_offer(&slot, err);
}

static int offer(const struct line *line, const char *typed, struct error *err)
{
    if (line->option)
        return offer_value(line, line->option, typed, err);
    const char *equals = strchr(typed, '=');
    if (is_option(line, typed) && equals) {
        auto_free char *option = copy_span(typed, (size_t)(equals - typed));
        return offer_value(line, option, equals + 1, err);
    }
    if (line->operands.count && !is_option(line, typed))
        return offer_operand(line, typed, err);
    offer_rows(line, typed);
    return 0;
}

int command_complete(char *const *argv, struct error *err)
{
    const struct command_line command = {"complete",
                                         "-- WORD...",
                                         "Prints what the last WORD of a skep command line may "
                                         "become. The shells' completions call it.",
                                         (const struct option_row[]){{0}},
                                         .fewest = 1,
                                         .most = SIZE_MAX};
    auto_strings struct strings words = {0};
    int parsed = options_parse(&command, argv, &words, err);
    if (parsed != 0)
        return parsed < 0 ? -1 : 0;
    cleanup(line_free) struct line line = {0};
    if (help_read(&line.help, NULL, NULL, err) < 0)
        return -1;
    for (size_t i = 0;; i++) {
        const char *word = words.items[i];
        if (line.operands.count && !line.option && !is_option(&line, word) &&
            expects(&line, "COMMAND...")) {
            printf("command %zu\n", i);
            return 0;
        }
        if (i + 1 == words.count)
            return offer(&line, word, err);
        if (read_word(&line, word, err) < 0)
            return -1;
    }
}
