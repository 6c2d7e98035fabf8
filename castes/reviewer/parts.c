#include "castes/reviewer/parts.h"

#include <stdlib.h>
#include <string.h>

#include "common/utf8.h"

#define FILE_HEADER "diff --git "
#define NUMBER_WIDTH 6

struct reader {
    struct parts *parts;
    size_t limit;
    size_t patch_line;
    /* Of the file being read: */
    struct piece *piece;
    size_t next_line; /* in its new version */
    bool in_hunks, deleted, binary, has_long_line;
};

/* What a terminal would hide is spelled out: a reviewer has to see it. */
static void add_visible(struct buffer *out, const char *text, size_t length)
{
    for (size_t at = 0, size; at < length; at += size ? size : 1) {
        uint32_t character;
        size = utf8_decode(text + at, length - at, &character);
        if (!size)
            buffer_format(out, "<0x%02X>", (unsigned char)text[at]);
        else if (character == '\r')
            buffer_add_text(out, "<CR>");
        else if (character != '\t' && utf8_is_invisible(character))
            buffer_format(out, "<U+%04X>", character);
        else
            buffer_add(out, text + at, size);
    }
}

/* Reads the escape after a backslash in a quoted path, and gives its last byte. */
static const char *unescape(const char *at, struct buffer *path)
{
    static const char letters[] = "abtnvfr";
    const char *letter = *at ? strchr(letters, *at) : NULL;
    if (strspn(at, "01234567") < 3) {
        buffer_add_byte(path, (char)(letter ? '\a' + (letter - letters) : *at));
        return at;
    }
    buffer_add_byte(path, (char)((at[0] - '0') * 64 + (at[1] - '0') * 8 + (at[2] - '0')));
    return at + 2;
}

/* `names` is "a/PATH b/PATH", each perhaps in quotes. There are no renames, so the halves match. */
static char *path_named(const char *names, size_t length)
{
    bool quoted = *names == '"';
    auto_buffer struct buffer path = {0};
    for (const char *at = names + quoted + strlen("a/"); at < names + length / 2 - quoted; at++) {
        if (quoted && *at == '\\')
            at = unescape(at + 1, &path);
        else
            buffer_add_byte(&path, *at);
    }
    struct buffer shown = {0};
    add_visible(&shown, buffer_text(&path), path.length);
    return buffer_take(&shown);
}

/* Takes over `path`. */
static void start_piece(struct reader *reader, char *path, bool split)
{
    reader->piece = array_add(&reader->parts->pieces);
    *reader->piece = (struct piece){.path = path, .split = split, .first = reader->patch_line};
    buffer_format(&reader->piece->text, "File%s: %s\n", split ? ", continued" : "", path);
}

static void start_file(struct reader *reader, const char *names, size_t length)
{
    *reader = (struct reader){
        .parts = reader->parts, .limit = reader->limit, .patch_line = reader->patch_line};
    start_piece(reader, path_named(names, length), false);
    strings_add(&reader->parts->paths, reader->piece->path);
}

static void omit(struct reader *reader, const char *reason)
{
    *array_add(&reader->parts->omissions) =
        (struct omission){copy_text(reader->piece->path), copy_text(reason)};
}

/* Each line opens with a margin, so none of the file's can pass for one of ours. */
static void add_line(struct reader *reader, size_t number, const char *line, size_t length)
{
    auto_buffer struct buffer shown = {0};
    buffer_format(&shown, "%*.0zu ", NUMBER_WIDTH, number);
    size_t margin = shown.length;
    add_visible(&shown, line, length < reader->limit ? length : reader->limit);
    if (shown.length > reader->limit / 2) {
        buffer_resize(&shown, margin);
        add_visible(&shown, line, 1);
        buffer_format(&shown, "[a line of %zu bytes, too long to show]", length);
        if (*line != ' ' && !reader->has_long_line) {
            reader->has_long_line = true;
            omit(reader, "it has changed lines that are too long to show to a model");
        }
    }
    buffer_add_byte(&shown, '\n');
    if (reader->piece->text.length + shown.length > reader->limit) {
        reader->piece->split = true;
        start_piece(reader, copy_text(reader->piece->path), true);
    }
    buffer_add(&reader->piece->text, shown.data, shown.length);
}

static void read_header(struct reader *reader, const char *line, size_t length)
{
    reader->deleted |= text_starts(line, "deleted file ");
    reader->binary = text_starts(line, "GIT binary patch");
    if (reader->binary) {
        buffer_add_text(&reader->piece->text, "[binary content, not shown]\n");
        if (!reader->deleted)
            omit(reader, "its content is binary");
    } else if (memmem(line, length, " mode ", strlen(" mode ")) && !strchr("-+", *line)) {
        add_line(reader, 0, line, length);
    }
}

static void read_line(struct reader *reader, const char *line, size_t length)
{
    if (text_starts(line, FILE_HEADER)) {
        start_file(reader, line + strlen(FILE_HEADER), length - strlen(FILE_HEADER));
    } else if (!reader->piece || reader->binary) {
        return;
    } else if (text_starts(line, "@@ ")) {
        const char *range = memchr(line, '+', length);
        reader->next_line = range ? strtoul(range, NULL, 10) : 0;
        reader->in_hunks = true;
        add_line(reader, 0, line, length);
    } else if (reader->in_hunks) {
        add_line(reader, *line == '+' || *line == ' ' ? reader->next_line++ : 0, line, length);
    } else {
        read_header(reader, line, length);
    }
}

static int compare_pieces(const void *one, const void *other)
{
    const struct piece *a = one, *b = other;
    return a->split != b->split ? a->split - b->split
                                : (a->first > b->first) - (a->first < b->first);
}

static void pack(struct parts *parts, size_t limit)
{
    if (parts->pieces.count)
        qsort(parts->pieces.items, parts->pieces.count, sizeof(struct piece), compare_pieces);
    size_t size = 0;
    array_each (piece, &parts->pieces) {
        size += piece->text.length;
        if (!parts->count || size > limit) {
            parts->count++;
            size = piece->text.length;
        }
        piece->part = parts->count - 1;
    }
}

void parts_make(const struct buffer *patch, size_t limit, struct parts *parts)
{
    struct reader reader = {.parts = parts, .limit = limit};
    for (size_t at = 0; at < patch->length;) {
        const char *line = patch->data + at, *end = memchr(line, '\n', patch->length - at);
        size_t length = end ? (size_t)(end - line) : patch->length - at;
        reader.patch_line++;
        read_line(&reader, line, length);
        at += length + 1;
    }
    strings_sort(&parts->paths);
    pack(parts, limit);
}

void parts_free(struct parts *parts)
{
    array_each (piece, &parts->pieces) {
        free_at(&piece->path);
        buffer_free(&piece->text);
    }
    array_each (omission, &parts->omissions) {
        free_at(&omission->path);
        free_at(&omission->reason);
    }
    free_at(&parts->pieces.items);
    free_at(&parts->omissions.items);
    strings_free(&parts->paths);
    *parts = (struct parts){0};
}
