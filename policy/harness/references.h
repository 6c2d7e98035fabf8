/* The files that a text imports or names, as the ends of their paths. */
#pragma once

#include "policy/harness/files.h"

/* Whether a file of this name is in a programming language. */
bool is_code(const char *path);
/* Appends those of the file at `from`. Sort the list before asking about it. */
void references_list(const char *from, const char *text, struct strings *references);
/* Whether one of them may stand for a file or a folder. */
bool references_have(const struct strings *references, const char *path);
