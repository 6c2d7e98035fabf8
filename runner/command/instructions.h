/* Reading a job's instructions, as UTF-8 text that a task can carry. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

/* Appends `more`, and checks the whole. */
int instructions_add(const char *more, struct buffer *text, struct error *err);
/* The same for a file's content. A `path` of "-" is standard input. */
int instructions_read(const char *path, struct buffer *text, struct error *err);
