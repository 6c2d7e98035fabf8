/* The report. Its content is decided once, and each format only says how to mark it up. */
#pragma once

#include "castes/researcher/rank.h"

/* Borrows all that it points to. */
struct findings {
    const char *question;
    const char *summary;
    const struct sources *sources;
    const struct quotes *quotes;
};

enum element {
    ELEMENT_DOCUMENT,
    ELEMENT_TITLE,
    ELEMENT_HEADING,
    ELEMENT_PARAGRAPH,
    ELEMENT_QUOTATION,
    ELEMENT_LIST,
    ELEMENT_ITEM,
    ELEMENT_STRONG,
    ELEMENT_CODE, /* only for text that has no backtick: URLs, hashes and our own paths */
    ELEMENT_COUNT,
};

struct markup {
    struct {
        const char *open, *close;
    } elements[ELEMENT_COUNT];
    /* These append a line from prose_line so that it can only ever show as that text. */
    void (*add_text)(struct buffer *out, const char *text);
    void (*add_code)(struct buffer *out, const char *text);
};

extern const struct markup markdown_markup;
extern const struct markup html_markup;

void report_write(const struct findings *findings, const struct markup *markup, struct buffer *out);
