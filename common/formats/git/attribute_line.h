/* The syntax of one line of a .gitattributes file. What is read points into the line. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum attribute_state {
    ATTRIBUTE_UNSPECIFIED, /* !name */
    ATTRIBUTE_SET,         /* name */
    ATTRIBUTE_UNSET,       /* -name */
    ATTRIBUTE_VALUED,      /* name=value */
};

struct assignment {
    const char *name;
    const char *value; /* NULL unless the state is ATTRIBUTE_VALUED */
    enum attribute_state state;
};

/* Owns `items`. */
struct assignments {
    struct assignment *items;
    size_t count;
};

/* Exactly one of `pattern` and `macro` is set. */
struct attribute_line {
    char *pattern;
    const char *macro;
};

/* Cuts `text` up in place, and appends its assignments. Returns false, having appended none, for
 * a line that git skips: a blank one, a comment, or one with an invalid name anywhere in it. */
bool attribute_line_parse(char *text, struct attribute_line *line, struct assignments *assignments);
