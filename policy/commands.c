#include "policy/commands.h"

#include <string.h>

#include "common/words.h"

#define BLANKS " \t"

static const struct syntax {
    const char *marks;
    const char *name;
    bool opens_word;       /* it is plain anywhere else in a word */
    bool in_double_quotes; /* it acts there too */
} syntaxes[] = {
    {.marks = ";&|()", .name = "an operator"},
    {.marks = "!", .name = "an operator", .opens_word = true},
    {.marks = "<>", .name = "a redirection"},
    {.marks = "$`", .name = "a substitution", .in_double_quotes = true},
    {.marks = "*?[", .name = "a glob"},
    /* /bin/sh may be bash, which expands braces. */
    {.marks = "{", .name = "an expansion"},
    {.marks = "~", .name = "an expansion", .opens_word = true},
    {.marks = "#", .name = "a comment", .opens_word = true},
};

static const char *syntax_of(char mark, char quote, bool opens_word)
{
    for (const struct syntax *syntax = syntaxes; syntax < syntaxes + LENGTH(syntaxes); syntax++) {
        bool acts =
            quote ? quote == '"' && syntax->in_double_quotes : opens_word || !syntax->opens_word;
        if (acts && strchr(syntax->marks, mark))
            return syntax->name;
    }
    return NULL;
}

/* Names the first thing that makes `command` more than its words, or gives NULL. */
static const char *first_syntax(const char *command)
{
    /* A carriage return parts words for words_split, but not for a shell. */
    if (strpbrk(command, "\r\n"))
        return "a line break";
    char quote = '\0';
    bool opens_word = true, first_word = true;
    for (const char *at = command + strspn(command, BLANKS); *at; at++) {
        const char *syntax = syntax_of(*at, quote, opens_word);
        if (syntax)
            return syntax;
        if (first_word && *at == '=')
            return "a variable assignment";
        opens_word = !quote && strchr(BLANKS, *at);
        first_word &= !opens_word;
        if (*at == '\\' && quote != '\'' && at[1])
            at++;
        else if (*at == quote)
            quote = '\0';
        else if (!quote && strchr("'\"", *at))
            quote = *at;
    }
    return NULL;
}

void command_argv(const char *command, struct strings *argv)
{
    auto_strings struct strings words = {0};
    auto_error struct error unreadable = {0};
    if (!first_syntax(command) && words_split(command, &words, &unreadable) == 0) {
        strings_add_all(argv, &words);
        return;
    }
    strings_add(argv, "/bin/sh");
    strings_add(argv, "-c");
    strings_add(argv, command);
}

/* How many words `spelled` has, if `argv` starts with them all; else 0. */
static size_t matched_words(const struct strings *argv, const char *spelled)
{
    auto_strings struct strings words = {0};
    auto_error struct error unreadable = {0};
    if (words_split(spelled, &words, &unreadable) < 0 || words.count > argv->count)
        return 0;
    for (size_t i = 0; i < words.count; i++) {
        if (!text_is(argv->items[i], words.items[i]))
            return 0;
    }
    return words.count;
}

bool command_allowed(const struct strings *argv, const struct strings *prefixes,
                     const struct strings *approved)
{
    strings_each (prefix, prefixes) {
        if (matched_words(argv, prefix))
            return true;
    }
    strings_each (command, approved) {
        if (argv->count && matched_words(argv, command) == argv->count)
            return true;
    }
    return false;
}

char *command_prefix_parse(const char *text, struct error *err)
{
    auto_free char *prefix = text_trim(text);
    const char *syntax = first_syntax(prefix);
    if (syntax) {
        error_usage(err, "--shell-allow takes the first words of one command, but \"%s\" has %s",
                    prefix, syntax);
        error_fix(err, "give each command a flag of its own, as in --shell-allow 'make test'; any "
                       "arguments may follow those words");
        return NULL;
    }
    auto_strings struct strings words = {0};
    if (words_split(prefix, &words, err) == 0)
        return words_join(words.items);
    error_context(err, "--shell-allow");
    error_fix(err, "write it as in: --shell-allow 'make test'");
    return NULL;
}
