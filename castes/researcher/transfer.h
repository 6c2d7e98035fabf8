/* The requests for one source, from its own URL through any redirects to an outcome.
 * The struct borrows the source and the grants, owns the rest, and must not move. */
#pragma once

#include <curl/curl.h>

#include "castes/researcher/source.h"

#define BODY_LIMIT (8 * MIB)
#define REDIRECTS_LIMIT 10

struct transfer {
    struct source *source;
    const struct strings *grants;
    int64_t deadline_ms;

    /* The current request, which the caller performs. */
    CURL *easy;
    struct url url;
    int redirects;
    struct buffer body;
    struct intake intake;
    char complaint[CURL_ERROR_SIZE];
};

void transfer_begin(struct transfer *transfer, struct source *source, const struct strings *grants,
                    int64_t deadline_ms);
/* Takes the result of a request. Either there is then another, or the source has its outcome. */
bool transfer_continues(struct transfer *transfer, CURLcode result);
/* Leaves the struct zeroed. */
void transfer_free(struct transfer *transfer);
