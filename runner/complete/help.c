#include "runner/complete/help.h"

#include <ctype.h>
#include <string.h>

#include "common/places.h"
#include "common/process.h"

/* A copy without each span from `opening` to the `closing` that matches its first byte. */
static char *without(const char *text, const char *opening, char closing)
{
    auto_buffer struct buffer kept = {0};
    for (int depth = 0; *text; text++) {
        if (depth)
            depth += (*text == *opening) - (*text == closing);
        else if (text_starts(text, opening))
            depth = 1;
        else
            buffer_add_byte(&kept, *text);
    }
    return buffer_take(&kept);
}

/* "policy [allow ROLE | reset]" is two forms, which share all before the bracket. */
static void add_forms(struct help *help, const char *usage)
{
    auto_free char *plain = without(usage, "[-", ']');
    auto_strings struct strings words = {0};
    auto_strings struct strings form = {0};
    strings_split(&words, plain, ' ');
    auto_free char *shared = NULL;
    strings_each (word, &words) {
        if (text_is(word, "[OPTIONS]") || *word == '-')
            continue;
        if (*word == '[' && !shared)
            shared = strings_join(&form, " ");
        if (text_is(word, "|")) {
            strings_adopt(&help->forms, strings_join(&form, " "));
            strings_free(&form);
            strings_split(&form, shared ? shared : "", ' ');
            continue;
        }
        const char *bare = word + strspn(word, "[");
        strings_adopt(&form, copy_span(bare, strcspn(bare, "[]")));
    }
    strings_adopt(&help->forms, strings_join(&form, " "));
}

/* An argument is one space after its option, and is in quotes if it has spaces. */
static void add_row(struct help *help, const char *row)
{
    size_t length = strcspn(row, " ");
    strings_adopt(&help->names, copy_span(row, length));
    const char *argument = row + length + (row[length] == ' ');
    const char *quote = *argument == '\'' ? strchr(argument + 1, '\'') : NULL;
    length = *row != '-' ? 0 : quote ? (size_t)(quote + 1 - argument) : strcspn(argument, " ");
    strings_adopt(&help->arguments, copy_span(argument, length));
    strings_adopt(&help->abouts, text_trim(argument + length));
}

static void parse(struct help *help, const char *text)
{
    auto_strings struct strings lines = {0};
    strings_split(&lines, text, '\n');
    bool in_commands = false;
    strings_each (line, &lines) {
        if (*line != ' ')
            in_commands = text_is(line, "Commands:");
        if (text_starts(line, "usage: skep ") || text_starts(line, "       skep "))
            add_forms(help, line + strlen("usage: skep "));
        else if (text_starts(line, "  --") || (in_commands && text_starts(line, "  ")))
            add_row(help, line + 2);
    }
}

int help_read(struct help *help, const char *command, const char *action, struct error *err)
{
    auto_free char *front = places_program("../../bin/skep", err);
    if (!front)
        return -1;
    auto_strings struct strings argv = {0};
    strings_add(&argv, front);
    if (command)
        strings_add(&argv, command);
    if (action)
        strings_add(&argv, action);
    strings_add(&argv, "--help");
    auto_buffer struct buffer text = {0};
    int status = process_run(argv.items, NULL, NULL, &text, &text, err);
    if (status != 0)
        return status < 0 ? -1 : error_set(err, "cannot get the help: %s", buffer_text(&text));
    help_free(help);
    parse(help, buffer_text(&text));
    return 0;
}

size_t help_row(const struct help *help, const char *name)
{
    size_t row = 0;
    while (row < help->names.count && !text_is(help->names.items[row], name))
        row++;
    return row;
}

static bool fits(const char *word, const char *operand)
{
    auto_strings struct strings literals = {0};
    strings_split(&literals, word, '|');
    return !islower((unsigned char)*word) || strings_has(&literals, operand);
}

void help_next(const struct help *help, const struct strings *operands, struct strings *next)
{
    strings_each (form, &help->forms) {
        auto_strings struct strings words = {0};
        strings_split(&words, form, ' ');
        char *const *word = words.items;
        strings_each (operand, operands) {
            if (!word || !*word || !fits(*word, operand))
                word = NULL;
            else if (!text_ends(*word, "..."))
                word++;
        }
        auto_strings struct strings alternatives = {0};
        strings_split(&alternatives, word && *word ? *word : "", '|');
        strings_merge(next, &alternatives);
    }
}

void help_choices(const char *about, struct strings *choices)
{
    auto_free char *plain = without(about, "(", ')');
    auto_strings struct strings words = {0};
    strings_split(&words, plain, ' ');
    for (size_t joint = 1; joint + 1 < words.count; joint++) {
        if (!text_is(words.items[joint], "or"))
            continue;
        size_t first = joint - 1;
        while (first && text_ends(words.items[first - 1], ","))
            first--;
        for (size_t i = first; i <= joint + 1; i++) {
            if (i != joint)
                strings_adopt(choices, copy_span(words.items[i], strcspn(words.items[i], ",;")));
        }
    }
}

void help_free(struct help *help)
{
    strings_free(&help->forms);
    strings_free(&help->names);
    strings_free(&help->arguments);
    strings_free(&help->abouts);
}
