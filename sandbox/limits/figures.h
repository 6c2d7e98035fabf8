/* The kernel's files that give one named number on each line. */
#pragma once

#include <stdint.h>

/* The file's text, or NULL. The caller frees it. */
char *figures_read(const char *directory, const char *file);
/* The number after `label` at the start of a line; 0 if there is none, or `text` is NULL. */
int64_t figures_get(const char *text, const char *label);
