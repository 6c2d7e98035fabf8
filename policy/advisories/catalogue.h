/* How advisories are kept: for each wanted package, its unsafe spans and its known fixes. */
#pragma once

#include "policy/advisories.h"

/* It owns its bounds, which are keys from version_key. */
struct span {
    const char *id; /* one of its package's */
    char *from;     /* "" for the first version */
    char *to;       /* NULL for no end */
    bool includes_to;
};

struct fix {
    char *key;
    char *version;
};

struct package {
    enum ecosystem ecosystem;
    char *name;
    struct strings ids;
    struct {
        struct span *items;
        size_t count;
    } spans;
    struct {
        struct fix *items;
        size_t count;
    } fixes;
};

struct advisories {
    void *packages; /* a tsearch tree */
    size_t counts[ECOSYSTEM_COUNT];
    size_t total;
};

bool span_holds(const struct span *span, const char *key);

/* NULL unless it is wanted. */
struct package *package_find(const struct advisories *advisories, enum ecosystem ecosystem,
                             const char *name);
/* Adds a span to the advisory that is last in the package's ids. The keys are copied. */
void package_add_span(struct package *package, const char *from, const char *to, bool includes_to);
void package_add_fix(struct package *package, const char *version);
