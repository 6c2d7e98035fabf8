#include "tests/support/script.h"

#include <stdbool.h>
#include <string.h>

#define OPERATORS ";\n&|()"

static const char *after_quoted(const char *at)
{
    char quote = *at++;
    while (*at && *at != quote)
        at += quote == '"' && *at == '\\' && at[1] ? 2 : 1;
    return *at ? at + 1 : at;
}

static const char *after_token(const char *at)
{
    if (strchr(OPERATORS, *at))
        return at + (strchr("&|", *at) && at[1] == *at ? 2 : 1);
    while (*at && !strchr(" \t" OPERATORS, *at)) {
        if (*at == '\'' || *at == '"')
            at = after_quoted(at);
        else
            at += (*at == '\\' && at[1]) || (strchr("<>", *at) && at[1] == '&') ? 2 : 1;
    }
    return at;
}

/* `choices` has a space after each. */
static bool token_is(const char *at, const char *choices)
{
    size_t length = (size_t)(after_token(at) - at);
    for (; *choices; choices = strchr(choices, ' ') + 1) {
        if (strncmp(choices, at, length) == 0 && choices[length] == ' ')
            return true;
    }
    return false;
}

static const char *after_blanks(const char *at)
{
    return at + strspn(at, " \t");
}

const char *script_unchecked(const char *script)
{
    const char *undecided = NULL;
    bool starts_command = true, list_ended = false;
    for (const char *at = after_blanks(script); *at; at = after_blanks(after_token(at))) {
        if (token_is(at, "; \n & ")) {
            list_ended |= !starts_command;
        } else if (token_is(at, "|| ") || (starts_command && token_is(at, "then do "))) {
            undecided = NULL;
        } else if (token_is(at, ") } ")) {
            list_ended = false;
        } else {
            if (undecided && list_ended)
                return undecided;
            /* strchr finds the end of the script too. */
            if (starts_command && token_is(at, "wait ") &&
                strchr(OPERATORS, *after_blanks(after_token(at))))
                return at;
            if (token_is(at, "&& ") || (starts_command && token_is(at, "! ")))
                undecided = at;
            list_ended = false;
        }
        starts_command = token_is(at, "; \n & && || | ( { then do else ");
    }
    return NULL;
}
