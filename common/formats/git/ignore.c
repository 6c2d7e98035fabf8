#include "common/formats/git/ignore.h"

#include <stdlib.h>
#include <string.h>

#include "common/buffer.h"
#include "common/formats/git/pattern.h"
#include "common/utf8.h"

struct ignore_file {
    const struct ignore_file *parent;
    char *directory;
    struct buffer text; /* cut up in place: the patterns point into it */
    struct {
        struct pattern *items;
        size_t count;
    } patterns;
};

static void trim_unescaped_spaces(char *line)
{
    char *end = line;
    for (char *at = line; *at; at++) {
        if (*at == ' ')
            continue;
        at += at[0] == '\\' && at[1];
        end = at + 1;
    }
    *end = '\0';
}

/* A NUL in the line ends its pattern early, as it does for git. */
static void parse_line(struct ignore_file *file, char *line, size_t length)
{
    line[length - (length && line[length - 1] == '\r')] = '\0';
    trim_unescaped_spaces(line);
    if (*line && *line != '#')
        *array_add(&file->patterns) = pattern_parse(line);
}

struct ignore_file *ignore_parse(const char *directory, const char *text, size_t length,
                                 const struct ignore_file *parent)
{
    struct ignore_file *file = allocate(1, sizeof(*file));
    file->parent = parent;
    file->directory = copy_text(directory);
    buffer_add(&file->text, text, length);
    buffer_add_byte(&file->text, '\n');

    char *line = file->text.data + utf8_bom_length(text, length);
    const char *end = file->text.data + file->text.length;
    for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line))); line = newline + 1)
        parse_line(file, line, (size_t)(newline - line));
    return file;
}

void ignore_free(struct ignore_file **file)
{
    if (!*file)
        return;
    free((*file)->directory);
    free((*file)->patterns.items);
    buffer_free(&(*file)->text);
    free_at(file);
}

bool ignore_matches(const struct ignore_file *innermost, const char *path, bool is_directory)
{
    /* The last matching line of the nearest file that has one decides. */
    for (const struct ignore_file *file = innermost; file; file = file->parent) {
        struct subject subject;
        if (!subject_below(&subject, file->directory, path, is_directory))
            continue;
        for (size_t i = file->patterns.count; i-- > 0;) {
            if (pattern_matches(&file->patterns.items[i], &subject))
                return !file->patterns.items[i].negated;
        }
    }
    return false;
}
