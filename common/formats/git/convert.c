#include "common/formats/git/convert.h"

#include <string.h>

#include "common/formats/git/encoding.h"

#define KEYWORD "$Id"
#define KEYWORD_LENGTH (sizeof(KEYWORD) - 1)
#define DOS_END_OF_FILE '\x1a'

enum content_kind {
    CONTENT_LF,   /* or no line end at all */
    CONTENT_CRLF, /* or mixed */
    CONTENT_BINARY,
};

static bool is_crlf(const struct buffer *content, size_t at)
{
    return content->data[at] == '\r' && at + 1 < content->length && content->data[at + 1] == '\n';
}

static bool is_control(unsigned char byte)
{
    return byte == 0x7f || (byte < ' ' && !strchr("\b\t\f\x1b", byte));
}

/* Git's guess for text=auto. Binary content has a NUL, a lone CR, or more than one control
 * character to 128 printable ones. */
static enum content_kind guess_kind(const struct buffer *content)
{
    enum content_kind kind = CONTENT_LF;
    size_t printable = 0, controls = 0;
    for (size_t i = 0; i < content->length; i++) {
        unsigned char byte = (unsigned char)content->data[i];
        if (byte == '\0' || (byte == '\r' && !is_crlf(content, i)))
            return CONTENT_BINARY;
        if (byte == '\r')
            kind = CONTENT_CRLF;
        else if (byte != '\n' && !is_control(byte))
            printable++;
        else if (byte != '\n' && (byte != DOS_END_OF_FILE || i + 1 < content->length))
            controls++;
    }
    return controls > printable / 128 ? CONTENT_BINARY : kind;
}

static bool stores_lf(const struct conversion *conversion, const struct buffer *indexed,
                      const struct buffer *content)
{
    if (conversion->line_ends == LINE_ENDS_KEPT ||
        !memchr(buffer_text(content), '\r', content->length))
        return false;
    /* A guess never renormalises a file that was committed with CRLF. */
    return conversion->line_ends == LINE_ENDS_TEXT ||
           (guess_kind(content) == CONTENT_CRLF &&
            !(indexed && guess_kind(indexed) == CONTENT_CRLF));
}

static bool writes_crlf(const struct conversion *conversion, const struct buffer *content)
{
    if (conversion->line_ends == LINE_ENDS_KEPT || !conversion->checkout_crlf)
        return false;
    return conversion->line_ends == LINE_ENDS_TEXT || guess_kind(content) == CONTENT_LF;
}

static void crlf_to_lf(struct buffer *content)
{
    size_t kept = 0;
    for (size_t i = 0; i < content->length; i++) {
        if (!is_crlf(content, i))
            content->data[kept++] = content->data[i];
    }
    buffer_resize(content, kept);
}

static void lf_to_crlf(struct buffer *content)
{
    auto_buffer struct buffer old = *content;
    *content = (struct buffer){0};
    const char *line = buffer_text(&old), *end = line + old.length;
    for (const char *newline; (newline = memchr(line, '\n', (size_t)(end - line)));
         line = newline + 1) {
        buffer_add(content, line, (size_t)(newline - line));
        buffer_add_text(content, newline > line && newline[-1] == '\r' ? "\n" : "\r\n");
    }
    buffer_add(content, line, (size_t)(end - line));
}

/* `rest` follows "$Id". Gives the "$" that closes ": ... $" on the same line, or NULL. */
static const char *expansion_end(const char *rest, const char *end)
{
    const char *dollar = *rest == ':' ? memchr(rest, '$', (size_t)(end - rest)) : NULL;
    return dollar && !memchr(rest, '\n', (size_t)(dollar - rest)) ? dollar : NULL;
}

/* What a checkout fills in: "$Id$", and an expansion of one word. More words are taken for another
 * system's, such as CVS's "$Id: a.c,v 1.1 $", and stay. */
static const char *placeholder_end(const char *rest, const char *end)
{
    if (*rest == '$')
        return rest;
    const char *dollar = expansion_end(rest, end);
    bool foreign =
        dollar && dollar - rest > 3 && memchr(rest + 2, ' ', (size_t)(dollar - rest - 3));
    return foreign ? NULL : dollar;
}

/* Puts `filling` between each "$Id" and the "$" that `find_end` gives for it. */
static void rewrite_idents(struct buffer *content,
                           const char *(*find_end)(const char *rest, const char *end),
                           const char *filling)
{
    auto_buffer struct buffer old = *content;
    *content = (struct buffer){0};
    const char *at = buffer_text(&old), *end = at + old.length;
    for (const char *keyword;
         (keyword = memmem(at, (size_t)(end - at), KEYWORD, KEYWORD_LENGTH));) {
        const char *rest = keyword + KEYWORD_LENGTH, *dollar = find_end(rest, end);
        buffer_add(content, at, (size_t)(rest - at));
        if (dollar)
            buffer_format(content, "%s$", filling);
        at = dollar ? dollar + 1 : rest;
    }
    buffer_add(content, at, (size_t)(end - at));
}

bool conversion_is_active(const struct conversion *conversion)
{
    return conversion->line_ends != LINE_ENDS_KEPT || conversion->ident || conversion->encoding;
}

int convert_to_blob(const struct conversion *conversion, const struct buffer *indexed,
                    struct buffer *content, struct error *err)
{
    if (conversion->encoding && encoding_decode(conversion->encoding, content, err) < 0)
        return -1;
    if (stores_lf(conversion, indexed, content))
        crlf_to_lf(content);
    if (conversion->ident)
        rewrite_idents(content, expansion_end, "");
    return 0;
}

void convert_to_file(const struct conversion *conversion, const char *blob_id,
                     struct buffer *content)
{
    if (conversion->ident) {
        auto_free char *filling = format(": %s ", blob_id);
        rewrite_idents(content, placeholder_end, filling);
    }
    if (writes_crlf(conversion, content))
        lf_to_crlf(content);
    if (conversion->encoding)
        encoding_encode(conversion->encoding, content);
}
