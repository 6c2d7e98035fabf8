/* The lists that follow markers such as "Files:". A list is on its marker's line, on the lines
 * below it, or both, and a marker may be repeated. The structs own their members. */
#pragma once

#include "common/error.h"

struct list_line {
    char *text;    /* as from prose_line, and without its bullet */
    size_t number; /* in the instructions */
    bool alone;    /* below the marker: it may well be one item, whatever it holds */
};

struct marker_list {
    const char *names[2]; /* borrowed: the marker, and another spelling or NULL */
    bool of_phrases;      /* an item may read like an instruction, so that doubt is an error */
    struct list_line *items;
    size_t count;
};

/* Fills each list from text that has been through pasted_plain. Any error is a usage error. */
int marker_lists_read(const char *text, struct marker_list *lists, size_t count, struct error *err);
void marker_list_free(struct marker_list *list);

/* One item of a line. */
struct list_item {
    char *text;
    bool quoted;
};

/* Reads the item at `*at` and moves past it; false at the end. Items are parted by any of
 * `separators`, outside quotes. An "and" before the last one is dropped. */
bool list_item_next(const char **at, const char *separators, struct list_item *item);
void list_item_free(struct list_item *item);
