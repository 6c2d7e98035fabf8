/* Untrusted text in Markdown. Only marks that could act are escaped, so it also reads well raw. */
#pragma once

#include "common/buffer.h"

/* Appends a line from prose_line so that it can only ever show as that text. */
void markdown_add_text(struct buffer *out, const char *text);
