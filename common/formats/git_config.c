/* A function here that gives a bool gives false on a syntax error. */
#include "common/formats/git_config.h"

#include <ctype.h>
#include <string.h>

#include "common/buffer.h"
#include "common/utf8.h"

struct reader {
    const char *at;
    const char *end;
    const struct config_file_visitor *visitor;
};

/* CRLF and the end of the text both read as a newline. */
static char peek(const struct reader *reader)
{
    size_t left = (size_t)(reader->end - reader->at);
    if (left == 0 || (left >= 2 && memcmp(reader->at, "\r\n", 2) == 0))
        return '\n';
    return *reader->at;
}

static char next(struct reader *reader)
{
    char byte = peek(reader);
    if (reader->at < reader->end)
        reader->at += byte == *reader->at ? 1 : 2;
    return byte;
}

static bool skip(struct reader *reader, char wanted)
{
    return peek(reader) == wanted && next(reader) == wanted;
}

static size_t skip_blanks(struct reader *reader)
{
    size_t count = 0;
    while (skip(reader, ' ') || skip(reader, '\t') || skip(reader, '\r'))
        count++;
    return count;
}

static bool at_line_end(const struct reader *reader)
{
    return peek(reader) == '\n' || peek(reader) == '#' || peek(reader) == ';';
}

static void read_name(struct reader *reader, const char *punctuation, struct buffer *name)
{
    while (isalnum((unsigned char)peek(reader)) || strchr(punctuation, peek(reader)))
        buffer_add_byte(name, (char)tolower((unsigned char)next(reader)));
}

static bool read_subsection(struct reader *reader, struct buffer *name)
{
    if (!skip(reader, '"'))
        return false;
    buffer_add_byte(name, '.');
    while (!skip(reader, '"')) {
        skip(reader, '\\');
        if (peek(reader) == '\n')
            return false;
        buffer_add_byte(name, next(reader));
    }
    return true;
}

static bool read_header(struct reader *reader)
{
    auto_buffer struct buffer name = {0};
    read_name(reader, "-.", &name);
    if ((skip_blanks(reader) && !read_subsection(reader, &name)) || !skip(reader, ']'))
        return false;
    reader->visitor->section(reader->visitor->context, buffer_text(&name));
    return name.length > 0;
}

static bool read_escape(struct reader *reader, struct buffer *value)
{
    static const char escapes[] = "\"\\ntb", meanings[] = "\"\\\n\t\b";
    if (skip(reader, '\n'))
        return true;
    const char *found = strchr(escapes, next(reader));
    if (found)
        buffer_add_byte(value, meanings[found - escapes]);
    return found != NULL;
}

/* Stops before a comment or the end of the line. */
static bool read_value(struct reader *reader, struct buffer *value)
{
    for (bool quoted = false;;) {
        size_t blanks = quoted ? 0 : skip_blanks(reader);
        if (quoted ? peek(reader) == '\n' : at_line_end(reader))
            return !quoted;
        for (; blanks && value->length; blanks--)
            buffer_add_byte(value, ' ');
        if (skip(reader, '"'))
            quoted = !quoted;
        else if (!skip(reader, '\\'))
            buffer_add_byte(value, next(reader));
        else if (!read_escape(reader, value))
            return false;
    }
}

static bool read_setting(struct reader *reader)
{
    auto_buffer struct buffer key = {0};
    auto_buffer struct buffer value = {0};
    if (!isalpha((unsigned char)peek(reader)))
        return false;
    read_name(reader, "-", &key);
    skip_blanks(reader);
    bool has_value = skip(reader, '=');
    if (has_value ? !read_value(reader, &value) : peek(reader) != '\n')
        return false;
    reader->visitor->setting(reader->visitor->context, buffer_text(&key),
                             has_value ? buffer_text(&value) : NULL);
    return true;
}

static bool read_item(struct reader *reader)
{
    skip_blanks(reader);
    if (skip(reader, '['))
        return read_header(reader);
    if (!at_line_end(reader))
        return read_setting(reader);
    if (peek(reader) != '\n')
        reader->visitor->comment(reader->visitor->context);
    while (next(reader) != '\n')
        continue;
    return true;
}

bool config_file_visit(const char *text, size_t length, const struct config_file_visitor *visitor)
{
    /* A NUL is no part of the syntax, so the line that holds one is where reading stops. */
    size_t readable = strnlen(text, length);
    while (readable < length && readable && text[readable - 1] != '\n')
        readable--;

    struct reader reader = {text + utf8_bom_length(text, readable), text + readable, visitor};
    bool valid = true;
    while (valid && reader.at < reader.end)
        valid = read_item(&reader);
    return valid && readable == length;
}
