/* Marker lines in instructions, such as "Language: shell": in any letter case, with stray
 * spaces, or in bold. They are looked for in text that has been through pasted_plain. */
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
/* Whether the marker starts at `at`, after other words, as it may on a command line. Its `line` is
 * then `at`. */
bool marker_inside(const char *text, const char *at, const char *name, struct marker *marker);

/* A marker's one value, from its own line or else the next, without quotes or a full stop. The
 * caller frees it. `after` is set to the line that follows the value. */
char *marker_value(const struct marker *marker, const char **after);
/* What follows the "- " or "1. " of a line from prose_line, or the whole line. */
const char *marker_skip_bullet(const char *line);
/* Counts from 1. */
size_t marker_line_number(const struct marker *marker, const char *text);
