#include "common/formats/git/attribute_line.h"

#include <string.h>

#include "common/buffer.h"
#include "common/text.h"

#define BLANKS " \t\r\n"
#define MACRO_PREFIX "[attr]"

static bool is_valid_name(const char *name)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._";
    return name && *name && *name != '-' && name[strspn(name, allowed)] == '\0';
}

/* `at` follows a backslash. Gives the length of the escape, or 0 if it is not one. */
static size_t read_escape(const char *at, char *byte)
{
    static const char letters[] = "abfnrtv\\\"", meanings[] = "\a\b\f\n\r\t\v\\\"";
    const char *letter = *at ? strchr(letters, *at) : NULL;
    if (letter) {
        *byte = meanings[letter - letters];
        return 1;
    }
    if (*at > '3' || strspn(at, "01234567") < 3)
        return 0;
    *byte = (char)((at[0] - '0') << 6 | (at[1] - '0') << 3 | (at[2] - '0'));
    return 3;
}

/* Replaces a C-quoted string with its meaning, and gives what follows it. Gives NULL, having
 * changed nothing, if `text` does not start with a well-formed one. */
static char *unquote(char *text)
{
    if (*text != '"')
        return NULL;
    auto_buffer struct buffer plain = {0};
    char *at = text + 1;
    while (*at != '"') {
        char byte = *at++;
        size_t escape = 0;
        if (!byte || (byte == '\\' && !(escape = read_escape(at, &byte))))
            return NULL;
        buffer_add_byte(&plain, byte);
        at += escape;
    }
    memcpy(text, buffer_text(&plain), plain.length + 1);
    return at + 1;
}

/* Ends the next word in place, and moves `rest` past it. Gives NULL if there is none. */
static char *cut_word(char **rest)
{
    char *word = *rest + strspn(*rest, BLANKS), *end = word + strcspn(word, BLANKS);
    *rest = *end ? end + 1 : end;
    *end = '\0';
    return *word ? word : NULL;
}

static struct assignment parse_assignment(char *word)
{
    char *value = word;
    strsep(&value, "=");
    if (*word == '-' || *word == '!')
        return (struct assignment){word + 1, NULL,
                                   *word == '-' ? ATTRIBUTE_UNSET : ATTRIBUTE_UNSPECIFIED};
    return (struct assignment){word, value, value ? ATTRIBUTE_VALUED : ATTRIBUTE_SET};
}

static bool parse_assignments(char *rest, struct assignments *assignments)
{
    size_t before = assignments->count;
    for (char *word; (word = cut_word(&rest));) {
        struct assignment assignment = parse_assignment(word);
        if (!is_valid_name(assignment.name)) {
            assignments->count = before;
            return false;
        }
        *array_add(assignments) = assignment;
    }
    return true;
}

bool attribute_line_parse(char *text, struct attribute_line *line, struct assignments *assignments)
{
    text += strspn(text, BLANKS);
    if (!*text || *text == '#')
        return false;
    char *rest = unquote(text);
    if (!rest) {
        rest = text;
        cut_word(&rest);
    }
    *line = (struct attribute_line){.pattern = text};
    if (text_starts(text, MACRO_PREFIX) && !text_is(text, MACRO_PREFIX)) {
        text += strlen(MACRO_PREFIX);
        *line = (struct attribute_line){.macro = cut_word(&text)};
        if (!is_valid_name(line->macro))
            return false;
    }
    return parse_assignments(rest, assignments);
}
