#include "common/pasted.h"

#include <string.h>

#include "common/buffer.h"
#include "common/text.h"
#include "common/utf8.h"

#define BLANKS " \t"
#define SHORTEST_FENCE 3

const char *pasted_next_line(const char *line)
{
    const char *end = strchrnul(line, '\n');
    return *end ? end + 1 : end;
}

bool pasted_is_blank_line(const char *line)
{
    char first = line[strspn(line, BLANKS "\r")];
    return first == '\n' || first == '\0';
}

const char *pasted_skip_blank_lines(const char *text)
{
    while (*text && pasted_is_blank_line(text))
        text = pasted_next_line(text);
    return text;
}

char *pasted_plain(const char *text)
{
    /* Among lines that end in LF, a lone CR is data. */
    bool has_lf = strchr(text, '\n') != NULL;
    struct buffer plain = {0};
    for (const char *at = text + utf8_bom_length(text, strlen(text)); *at; at++) {
        if (*at != '\r' || (has_lf && at[1] && at[1] != '\n'))
            buffer_add_byte(&plain, *at);
        else if (at[1] != '\n')
            buffer_add_byte(&plain, '\n');
    }
    return buffer_take(&plain);
}

static const char *last_filled_line(const char *text)
{
    const char *last = text;
    for (const char *line = text; *line; line = pasted_next_line(line)) {
        if (!pasted_is_blank_line(line))
            last = line;
    }
    return last;
}

char *pasted_unfence(const char *text, char **label)
{
    const char *opening = text + strspn(text, BLANKS "\r\n");
    const char *mark = *opening == '~' ? "~" : "`";
    size_t width = strspn(opening, mark);
    if (width < SHORTEST_FENCE)
        return copy_text(text);

    const char *inside = pasted_next_line(opening);
    const char *last = last_filled_line(inside);
    const char *closing = last + strspn(last, BLANKS);
    size_t closing_width = strspn(closing, mark);
    if (closing_width < width || !pasted_is_blank_line(closing + closing_width))
        return copy_text(text);

    const char *word = opening + width + strspn(opening + width, BLANKS);
    size_t length = strcspn(word, BLANKS "\r\n");
    if (label && length)
        replace_text(label, copy_span(word, length));
    return copy_span(inside, (size_t)(last - inside));
}

char *pasted_unindent(const char *text)
{
    const char *first = pasted_skip_blank_lines(text);
    size_t shared = strspn(first, BLANKS);
    for (const char *line = first; *line && shared; line = pasted_next_line(line)) {
        size_t same = 0;
        while (same < shared && line[same] == first[same])
            same++;
        if (!pasted_is_blank_line(line))
            shared = same;
    }
    struct buffer unindented = {0};
    for (const char *line = text; *line; line = pasted_next_line(line)) {
        size_t indent = strspn(line, BLANKS);
        const char *start = line + (indent < shared ? indent : shared);
        buffer_add(&unindented, start, (size_t)(pasted_next_line(line) - start));
    }
    return buffer_take(&unindented);
}
