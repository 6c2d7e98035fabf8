/* A record as Markdown, for a CI page or the body of a pull request. */
#pragma once

#include "runner/record/record.h"

/* Appends less than 64 KiB, which is what GitHub takes for a body. */
int markdown_add(struct buffer *out, const struct record *whole, struct error *err);
void markdown_add_error(struct buffer *out, const struct error *err);
/* markdown_add, to standard output. */
int markdown_show(const struct record *record, struct error *err);
