/* Choosing the passages that best match a question, by BM25. The same input gives the same order.
 */
#pragma once

#include "castes/researcher/source.h"

#define QUOTES_LIMIT 12
#define QUOTES_PER_SOURCE 5

/* Points into the sources. */
struct quote {
    const struct source *source;
    const struct passage *passage;
    double score;
};

struct quotes {
    struct quote *items;
    size_t count;
};

/* Best first. A passage that shares no term with the question is never chosen. */
void rank_passages(const char *question, const struct sources *sources, struct quotes *best);
void quotes_free(struct quotes *quotes);
