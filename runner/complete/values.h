/* The values of each kind, printed as `skep complete` answers. */
#pragma once

#include "common/options.h"

/* Prints one candidate, if it starts with what was typed. */
void value_offer(const char *typed, const char *word, const char *about);
/* "files" or "directories" if the shell should find them, else "words". */
const char *values_source(enum value_kind kind);
int values_offer(enum value_kind kind, const char *typed, struct error *err);
