/* Undoing what editors and chat windows do to text. A `char *` result is the caller's to free. */
#pragma once

#include <stdbool.h>

/* The start of the next line, or the end of the text. */
const char *pasted_next_line(const char *line);
bool pasted_is_blank_line(const char *line);
/* The start of the first line that is not blank, or the end of the text. */
const char *pasted_skip_blank_lines(const char *text);

/* Without a byte-order mark, and with LF for each line end. */
char *pasted_plain(const char *text);

/* What is inside a Markdown code fence that encloses the whole text, or else the text itself.
 * Unless `label` is NULL, the word after the opening fence, if there is one, replaces `*label`. */
char *pasted_unfence(const char *text, char **label);

/* Without the indentation that all of its lines share. */
char *pasted_unindent(const char *text);
