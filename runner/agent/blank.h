/* The repository that a spawn without one works in: a single commit, with no file. */
#pragma once

#include "runner/store/store.h"

/* Makes it in the state directory if it is not there yet. The caller frees the path. */
char *blank_repository(const struct store *store, struct error *err);
