#include "common/words.h"

#include <string.h>

#include "common/buffer.h"

#define BLANKS " \t\r\n"

/* Reads one word, and gives what follows it; NULL if a quote or an escape is left open. */
static const char *read_word(const char *at, struct buffer *word)
{
    char quote = '\0';
    for (; *at && (quote || !strchr(BLANKS, *at)); at++) {
        if (*at == quote) {
            quote = '\0';
        } else if (!quote && (*at == '\'' || *at == '"')) {
            quote = *at;
        } else if (*at == '\\' && quote != '\'' && (!quote || strchr("\"\\$`\n", at[1]))) {
            if (!*++at)
                return NULL;
            if (*at != '\n')
                buffer_add_byte(word, *at);
        } else {
            buffer_add_byte(word, *at);
        }
    }
    return quote ? NULL : at;
}

int words_split(const char *line, struct strings *words, struct error *err)
{
    for (const char *at = line; *(at += strspn(at, BLANKS));) {
        if (text_starts(at, "\\\n")) {
            at += 2;
            continue;
        }
        auto_buffer struct buffer word = {0};
        if (!(at = read_word(at, &word)))
            return error_usage(err, "a quote or backslash is left open in: %s", line);
        strings_adopt(words, buffer_take(&word));
    }
    return words->count ? 0 : error_usage(err, "the command is empty");
}

char *words_quote(const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-";
    if (*word && word[strspn(word, plain)] == '\0')
        return copy_text(word);
    struct buffer quoted = {0};
    buffer_add_byte(&quoted, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            buffer_add_text(&quoted, "'\\''");
        else
            buffer_add_byte(&quoted, *word);
    }
    buffer_add_byte(&quoted, '\'');
    return buffer_take(&quoted);
}

char *words_join(char *const *argv)
{
    auto_strings struct strings quoted = {0};
    for (; argv && *argv; argv++)
        strings_adopt(&quoted, words_quote(*argv));
    return strings_join(&quoted, " ");
}
