/* A document's text without its markup: a line for each block, which opens with the block's kind.
 * It is plain text so that it can come back from another process. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

enum block_kind {
    BLOCK_TITLE = 'T',
    BLOCK_HEADING = 'H',
    BLOCK_PARAGRAPH = 'P',
};

/* Moves the text of `block` to the outline, by way of prose_line. A blank block is dropped. */
void outline_add(struct buffer *outline, enum block_kind kind, struct buffer *block);

/* Paragraphs are parted by blank lines. */
void outline_text(const char *text, bool is_markdown, struct buffer *outline);
/* Fails on a page that is too costly to parse. */
int outline_html(const char *html, struct buffer *outline, struct error *err);
