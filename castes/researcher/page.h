/* A fetched body as passages that can be quoted. All of its text has been through prose_line.
 * The structs own their members. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

#define PASSAGE_LIMIT 700 /* bytes */
#define PASSAGES_LIMIT 20000

struct passage {
    char *text;
    char *heading; /* the one directly above it; may be NULL */
};

struct page {
    char *title; /* may be NULL */
    struct {
        struct passage *items;
        size_t count;
    } passages;
    bool cut; /* it has more than PASSAGES_LIMIT */
};

/* The error says why there is nothing to quote. */
int page_read(const struct buffer *body, const char *content_type, struct page *page,
              struct error *err);
void page_free(struct page *page);
