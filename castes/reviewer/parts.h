/* The diff under review, as the model is shown it: with line numbers, and in parts that each fit
 * one call. The structs own their members. */
#pragma once

#include "common/buffer.h"
#include "common/text.h"

/* With instructions and a reply, a part fits a context of 32,768 tokens. */
#define PART_LIMIT (48 * KIB)

/* A stretch of one file's diff. */
struct piece {
    char *path;
    struct buffer text;
    bool split;   /* the file has other pieces */
    size_t first; /* its first line in the patch */
    size_t part;  /* counts from 0 */
};

/* What no model can be shown. */
struct omission {
    char *path;
    char *reason;
};

struct parts {
    size_t count;
    struct strings paths; /* sorted, and spelled as the model sees them */
    struct {
        struct piece *items; /* in the order of their parts */
        size_t count;
    } pieces;
    struct {
        struct omission *items;
        size_t count;
    } omissions;
};

/* Reads a patch that the supervisor wrote. Only a file that is over `limit` is split, and such
 * files come last, so that one generated file cannot use up the budget. */
void parts_make(const struct buffer *patch, size_t limit, struct parts *parts);
void parts_free(struct parts *parts);
