/* A JSON or TOML file as a tree that knows where each string is, so that one can be edited. */
#pragma once

#include "castes/audit/manifest.h"

enum tree_kind {
    TREE_TABLE,
    TREE_LIST,
    TREE_STRING,
    TREE_OTHER,
};

/* Owns its members and its children. */
struct tree {
    enum tree_kind kind;
    char *key;  /* "" in a list */
    char *text; /* a string as it is written, escapes included; else NULL */
    size_t at;
    struct tree *items;
    size_t count;
};

#define auto_tree cleanup(tree_free)

/* These fill a zeroed `root`. */
int tree_from_json(struct tree *root, const struct manifest *manifest, struct error *err);
int tree_from_toml(struct tree *root, const struct manifest *manifest, struct error *err);
void tree_free(struct tree *tree);

/* NULL if there is no such key, or no such string. `table` may be NULL. */
struct tree *tree_get(const struct tree *table, const char *key);
const char *tree_text(const struct tree *table, const char *key);

typedef void tree_visitor(struct manifest *manifest, const struct tree *found);
/* Visits what is at each place in a NULL-terminated list. A place is keys joined by dots, where
 * "*" is any key of a table or any item of a list. */
void tree_visit(const struct tree *root, const char *const *places, tree_visitor *visit,
                struct manifest *manifest);
