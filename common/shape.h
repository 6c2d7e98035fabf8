/* The shape of a struct as JSON: one table from which it is written, read and freed.
 * A struct with a shape owns every member that the table names. */
#pragma once

#include <stddef.h>

#include "common/json.h"

/* A number that may not have been measured. */
struct figure {
    bool known;
    double value;
};

enum member_type {
    MEMBER_TEXT,     /* char *; NULL is null */
    MEMBER_OPAQUE,   /* char *, holding any value as json_pack spells it; NULL is null */
    MEMBER_FLAG,     /* bool */
    MEMBER_PRESENCE, /* bool: whether the JSON had this key, which another row writes */
    MEMBER_INTEGER,  /* int64_t */
    MEMBER_FIGURE,   /* struct figure; null if it is not known */
    MEMBER_CHOICE,   /* an enum; its first value is null if that has no name */
    MEMBER_STRINGS,  /* struct strings */
    MEMBER_COMMANDS, /* struct strings, as words_join spells them; a list of lists of words */
    MEMBER_STRUCT,   /* a struct within this one */
    MEMBER_POINTER,  /* a pointer to a struct; NULL is null */
    MEMBER_ARRAY,    /* a struct with `items` and `count`, as for array_add */
};

struct member {
    const char *key;
    size_t offset;
    enum member_type type;
    const struct shape *shape;           /* of a struct, a pointer's target or an array's items */
    const char *(*name_of)(int value);   /* of a choice; NULL past its last value */
    bool optional;                       /* left out while it is null or false */
    bool (*present)(const void *object); /* if not NULL, it says whether the member is written */
    bool masked;                         /* a job chose its text, so it may hold a secret */
};

struct shape {
    size_t size;
    const struct member *members; /* ends with a zeroed row */
};

/* clang-format off */
/* The start of a row. Its key is the member's name, unless another is given. */
#define MEMBER(owner, name, kind) MEMBER_AS(#name, owner, name, kind)
#define MEMBER_AS(label, owner, name, kind) \
    .key = (label), .offset = offsetof(struct owner, name), .type = MEMBER_##kind
#define SHAPE(owner, ...) {sizeof(struct owner), (const struct member[]){__VA_ARGS__, {0}}}
/* clang-format on */

/* `secrets`, unless NULL, are masked in the members that are marked so. The caller frees it. */
NEVER_NULL cJSON *shape_write(const struct shape *shape, const void *object,
                              const struct strings *secrets);
/* Fills a zeroed struct. A member that is absent, or of another type, stays zero. */
void shape_read(const struct shape *shape, const cJSON *json, void *object);
/* The same into a new struct; NULL unless `json` is an object. */
void *shape_read_new(const struct shape *shape, const cJSON *json);
/* Fills a zeroed struct with a copy of all that the shape names. */
void shape_copy(const struct shape *shape, const void *from, void *to);
/* The same into a new struct; NULL for NULL. */
void *shape_copy_new(const struct shape *shape, const void *from);
/* Frees the members, and leaves them zero. */
void shape_clear(const struct shape *shape, void *object);
/* Frees a struct from one of the functions above, given the address of the pointer to it. */
void shape_free(const struct shape *shape, void *pointer_address);
