/* Marker lines in instructions, such as "Language: shell": in any letter case, and with stray
 * spaces. They are looked for in text that has been through pasted_plain. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Points into the text. */
struct marker {
    const char *line;
    const char *rest; /* after the colon and the spaces that follow it */
};

/* Whether the line that starts at `line` is the marker `name`. */
bool marker_at(const char *line, const char *name, struct marker *marker);
/* Finds the first such line from `line` on. */
bool marker_find(const char *line, const char *name, struct marker *marker);

/* The rest of the marker's line, trimmed. The caller frees it. */
char *marker_value(const struct marker *marker);
/* Counts from 1. */
size_t marker_line_number(const struct marker *marker, const char *text);
