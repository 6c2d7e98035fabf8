/* The URLs to download advisories from. A list owns its members. */
#pragma once

#include "common/error.h"
#include "common/text.h"

#define OSV_BUCKET "https://osv-vulnerabilities.storage.googleapis.com"

struct origin {
    char *url;   /* may hold credentials: never show or store it */
    char *shown; /* without its user, password and query */
    char *file;  /* its name among the stored advisories */
    bool has_query;
};

struct origins {
    struct origin *items;
    size_t count;
};

/* `from` is one zip or JSON file, or the base of ECOSYSTEM/all.zip for each of `ecosystems`, which
 * when empty means all of them. */
int origins_choose(const char *from, const struct strings *ecosystems, struct origins *origins,
                   struct error *err);
void origins_free(struct origins *origins);
