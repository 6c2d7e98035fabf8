/* The labelled rows in which a run is shown on a terminal. */
#pragma once

#include "common/display.h"
#include "common/text.h"

#define ROW_LABEL "  %-11s"
#define BRIEF_LIST 5

/* Further lines of its text go under the first. */
PRINTF(3, 4) void row(const char *label, enum colour colour, const char *pattern, ...);
/* The first `most` items of a list of `total`, safe to show. The caller frees it. */
char *list_text(const struct strings *list, size_t total, size_t most);
