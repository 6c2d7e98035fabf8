/* Turns the events of one OSV range, in any order, into a package's spans. */
#pragma once

#include "policy/advisories/catalogue.h"

enum bound_kind {
    BOUND_INTRODUCED,
    BOUND_FIXED,
    BOUND_LAST_AFFECTED,
    BOUND_LIMIT,
    BOUND_KINDS
};

struct bound {
    enum bound_kind kind;
    char *key;
};

/* It owns its keys. A zeroed struct is empty. */
struct range {
    struct bound *items;
    size_t count;
    char *limit; /* the highest */
    bool unlimited;
    bool introduced;
};

/* False if the version has no place in the package's order. */
bool range_add(struct range *range, struct package *package, enum bound_kind kind,
               const char *version);
void range_finish(struct range *range, struct package *package);
void range_free(struct range *range);
