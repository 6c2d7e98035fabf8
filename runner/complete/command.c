/* `skep complete`. The command that is being typed says, from the table that it parses with, what
 * kind of value comes next. This finds the values of that kind. */
#include <string.h>

#include "common/completion.h"
#include "common/places.h"
#include "common/process.h"
#include "runner/command/commands.h"
#include "runner/complete/values.h"

/* Runs and templates are to come from the state that the typed line names. */
static void follow_home(char *const *words)
{
    for (; words[0] && words[1]; words++) {
        const char *home = text_is(*words, "--home")        ? *++words
                           : text_starts(*words, "--home=") ? strchr(*words, '=') + 1
                                                            : NULL;
        if (!home)
            return;
        if (*home)
            places_choose_state(home);
    }
}

static int ask_command(const struct strings *words, struct strings *lines, struct error *err)
{
    auto_free char *front = places_program("../../bin/skep", err);
    if (!front)
        return -1;
    auto_strings struct strings argv = {0};
    strings_add(&argv, front);
    strings_add(&argv, COMPLETION_REQUEST);
    strings_add_all(&argv, words);
    auto_buffer struct buffer answer = {0}, complaint = {0};
    int status = process_run(argv.items, NULL, NULL, &answer, &complaint, err);
    if (status < 0)
        return -1;
    strings_split(lines, buffer_text(&answer), '\n');
    if (status != 0 || !lines->count)
        return error_set(err, "the command did not say what comes next: %s",
                         buffer_text(&complaint));
    return 0;
}

static int offer(const struct strings *words, const struct strings *lines, struct error *err)
{
    struct completion completion = completion_read(lines->items[0]);
    if (completion.kind == VALUE_PROGRAM) {
        printf("command %zu\n", words->count - completion.program_words);
        return 0;
    }
    const char *last = words->items[words->count - 1];
    const char *typed = last + strnlen(last, completion.start);
    puts(values_source(completion.kind));
    for (size_t i = 1; i < lines->count; i++) {
        const char *line = lines->items[i];
        size_t length = strcspn(line, "\t");
        auto_free char *word = copy_span(line, length);
        value_offer(typed, word, line + length + (line[length] == '\t'));
    }
    return values_offer(completion.kind, typed, err);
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
    auto_strings struct strings words = {0}, lines = {0};
    int parsed = options_parse(&command, argv, &words, err);
    if (parsed != 0)
        return parsed < 0 ? -1 : 0;
    follow_home(words.items);
    return ask_command(&words, &lines, err) < 0 ? -1 : offer(&words, &lines, err);
}
