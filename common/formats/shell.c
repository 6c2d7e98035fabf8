#include "common/formats/shell.h"

#include <stdlib.h>
#include <string.h>

#include "common/buffer.h"

#define DEEPEST 32
#define BLANK " \t\r"
#define OPERATORS ";&|()<>\n"

struct reader {
    const char *at;
    struct shell_commands *commands;
    int depth;       /* of substitutions */
    char closer;     /* of the innermost */
    char *delimiter; /* of a here-document that starts on the next line, or NULL */
};

static void read_commands(struct reader *reader);

static void read_substitution(struct reader *reader, char closer)
{
    const char outer = reader->closer;
    if (reader->depth == DEEPEST)
        return;
    reader->depth++;
    reader->closer = closer;
    read_commands(reader);
    reader->closer = outer;
    reader->depth--;
    reader->at += *reader->at != '\0';
}

static char *read_word(struct reader *reader)
{
    struct buffer word = {0};
    for (char quote = 0, byte; (byte = *reader->at);) {
        if (!quote && (strchr(BLANK OPERATORS, byte) || byte == reader->closer))
            break;
        reader->at++;
        if (quote ? byte == quote : byte == '"' || byte == '\'') {
            quote = (char)(quote ? 0 : byte);
        } else if (quote != '\'' && byte == '\\' && *reader->at) {
            buffer_add(&word, reader->at, *reader->at != '\n');
            reader->at++;
        } else if (quote != '\'' && (byte == '`' || (byte == '$' && *reader->at == '('))) {
            reader->at += byte == '$';
            read_substitution(reader, byte == '`' ? '`' : ')');
            buffer_add_text(&word, SHELL_SUBSTITUTED);
        } else {
            buffer_add_byte(&word, byte);
        }
    }
    return buffer_take(&word);
}

static void read_redirection(struct reader *reader, struct shell_command *command)
{
    auto_free char *sign = copy_span(reader->at, strspn(reader->at, "<>&-"));
    reader->at += strlen(sign);
    if (*reader->at == '(') {
        reader->at++;
        read_substitution(reader, ')');
        strings_add(&command->words, SHELL_SUBSTITUTED);
        return;
    }
    reader->at += strspn(reader->at, BLANK);
    auto_free char *word = read_word(reader);
    if (text_is(sign, "<"))
        replace_text(&command->input, take(word));
    else if ((text_is(sign, ">") || text_is(sign, ">>")) && !command->output)
        command->output = take(word);
    else if (text_is(sign, "<<") || text_is(sign, "<<-"))
        replace_text(&reader->delimiter, take(word));
}

/* One that never ends was a shift in arithmetic. */
static void skip_here_document(struct reader *reader)
{
    auto_free char *delimiter = take(reader->delimiter);
    for (const char *line = reader->at; delimiter && line; line = strchr(line + 1, '\n')) {
        const char *first = line + strspn(line, "\n\t");
        if (text_starts(first, delimiter) && strchr("\r\n", first[strlen(delimiter)])) {
            reader->at = first + strlen(delimiter);
            return;
        }
    }
}

static void command_free(struct shell_command *command)
{
    strings_free(&command->words);
    free_at(&command->input);
    free_at(&command->output);
}

static void read_command(struct reader *reader)
{
    struct shell_command command = {.substituted = reader->depth > 0};
    while (*(reader->at += strspn(reader->at, BLANK)) && *reader->at != reader->closer) {
        const char *sign = reader->at + strspn(reader->at, "0123456789");
        if (*sign == '<' || *sign == '>') {
            reader->at = sign;
            read_redirection(reader, &command);
        } else if (text_starts(reader->at, "\\\n")) {
            reader->at += 2;
        } else if (*reader->at == '#') {
            reader->at = strchrnul(reader->at, '\n');
        } else if (strchr(OPERATORS, *reader->at)) {
            break;
        } else {
            strings_adopt(&command.words, read_word(reader));
        }
    }
    command.piped = reader->at[0] == '|' && reader->at[1] != '|';
    if (command.words.count)
        *array_add(reader->commands) = command;
    else
        command_free(&command);
}

static void read_commands(struct reader *reader)
{
    for (size_t subshells = 0;;) {
        read_command(reader);
        const char sign = *reader->at;
        if (!sign || (sign == reader->closer && !(subshells && sign == ')')))
            return;
        subshells += sign == '(';
        subshells -= subshells && sign == ')';
        if (sign == '\n' && reader->delimiter)
            skip_here_document(reader);
        else
            reader->at += text_starts(reader->at, "||") ? 2 : 1;
    }
}

void shell_read(const char *text, struct shell_commands *commands)
{
    struct reader reader = {text, .commands = commands};
    read_commands(&reader);
    free(reader.delimiter);
}

void shell_commands_free(struct shell_commands *commands)
{
    array_each (command, commands)
        command_free(command);
    free_at(&commands->items);
    commands->count = 0;
}
