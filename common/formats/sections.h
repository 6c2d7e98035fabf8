/* A file as nested, named spans of its text, so that some can be swapped for another version's. */
#pragma once

#include "common/buffer.h"
#include "common/text.h"

#define SECTIONS_DEEPEST 64

enum section_format {
    SECTIONS_JSON,   /* members, two levels deep */
    SECTIONS_TOML,   /* tables and their pairs; a slash parts the steps of a dotted key */
    SECTIONS_INI,    /* the same */
    SECTIONS_XML,    /* elements; one that has an artifactId or an id is called "plugin:that" */
    SECTIONS_RUST,   /* items and doc comments; it chooses those that are tests */
    SECTIONS_PYTHON, /* definitions and docstrings; likewise */
};

/* It owns its members. Its children lie between `open` and `close`. */
struct section {
    char *key;
    size_t start, open, close, end;
    bool chosen;    /* to be swapped, with all that is in it */
    bool leads;     /* it must come first in its parent */
    char *gist;     /* what tells two versions apart; NULL for all of its text */
    char *stand_in; /* what its parent needs in its place; may be NULL */
    struct section *items;
    size_t count;
};

struct sections {
    enum section_format format;
    struct buffer text;
    struct section root;
};

#define auto_sections cleanup(sections_free)

/* Fills a zeroed struct. False if the text is so odd that a tool might read it differently. */
bool sections_read(struct sections *file, enum section_format format, const char *text,
                   size_t length);
void sections_free(struct sections *file);

/* Appends a text for each chosen section, which names its place and gives its gist, and sorts. */
void sections_list_chosen(const struct sections *file, struct strings *chosen);
/* Appends the text of `kept`, with the chosen sections of `given` in place of its own. */
void sections_splice(const struct sections *kept, const struct sections *given, struct buffer *out);
