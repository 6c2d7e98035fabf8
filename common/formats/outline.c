#include "common/formats/outline.h"

#include <string.h>

#include "common/pasted.h"
#include "common/prose.h"

void outline_add(struct buffer *outline, enum block_kind kind, struct buffer *block)
{
    if (!block->length)
        return;
    auto_free char *line = prose_line(block->data);
    if (*line)
        buffer_format(outline, "%c%s\n", kind, line);
    buffer_resize(block, 0);
}

static size_t heading_marks(const char *line)
{
    size_t marks = strspn(line, "#");
    return line[marks] == ' ' ? marks : 0;
}

void outline_text(const char *text, bool is_markdown, struct buffer *outline)
{
    auto_free char *plain = pasted_plain(text);
    auto_buffer struct buffer block = {0};
    for (const char *line = plain; *line; line = pasted_next_line(line)) {
        size_t marks = is_markdown ? heading_marks(line) : 0;
        if (marks || pasted_is_blank_line(line))
            outline_add(outline, BLOCK_PARAGRAPH, &block);
        buffer_add(&block, line + marks, (size_t)(pasted_next_line(line) - line) - marks);
        if (marks)
            outline_add(outline, BLOCK_HEADING, &block);
    }
    outline_add(outline, BLOCK_PARAGRAPH, &block);
}
