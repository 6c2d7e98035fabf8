/* Looking at the workspace for a model: text files only, never through a link, in bounded pieces.
 */
#pragma once

#include "common/buffer.h"
#include "common/error.h"
#include "common/text.h"

#define TEXT_FILE_LIMIT MIB
#define PAGE_LIMIT (12 * KIB)

/* Gives the files that exist and are not ignored, sorted, less any that a step may not name. */
int files_list(struct strings *paths, struct error *err);
/* Fills an empty buffer with a whole file, which must be text. */
int files_read(const char *path, struct buffer *content, struct error *err);

/* Appends a page of a file from a line, counted from 1, and says what it leaves out. */
int files_show(const char *path, size_t first_line, struct buffer *out, struct error *err);
/* Appends the lines that hold `text` in any case, as "path:number: line", and the paths that do. */
int files_search(const char *text, struct buffer *out, struct error *err);
