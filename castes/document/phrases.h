/* The phrases that a draft must include. */
#pragma once

#include "castes/marker_lists.h"
#include "common/text.h"

/* Appends those of a "Must include:" list. Any error is a usage error, and names its line. */
int phrases_read(const struct marker_list *list, struct strings *phrases, struct error *err);
/* Appends those that the draft lacks as whole words. Case, accents, line breaks, the style of
 * quotes and Markdown's emphasis make no difference. */
void phrases_missing(const struct strings *phrases, const char *draft, struct strings *missing);
