/* Picking the links out of a list that someone typed or pasted. */
#pragma once

#include "common/text.h"

/* `line` is from prose_line. Bullets, separators, quotes and Markdown's marks are left out; any
 * other word is appended, link or not, for the caller to refuse. */
void links_split(const char *line, struct strings *links);
