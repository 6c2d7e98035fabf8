/* Shell word lists: splitting one without running a shell, and writing one that a shell reads. */
#pragma once

#include "common/error.h"
#include "common/text.h"

/* Obeys quotes and backslashes and expands nothing. An empty list is an error. */
int words_split(const char *line, struct strings *words, struct error *err);

/* Quoted only where needed. The caller frees the result. */
char *words_quote(const char *word);
char *words_join(char *const *argv);
