/* One listed source, and what became of it. The structs own their members. */
#pragma once

#include "castes/researcher/page.h"
#include "castes/researcher/url.h"
#include "common/digest.h"
#include "common/json.h"

enum source_outcome {
    SOURCE_FAILED,
    SOURCE_DENIED,
    SOURCE_OVERSIZED,
    SOURCE_REDIRECTED_AWAY,
    SOURCE_FETCHED,
};

/* Indexed by the enum. */
extern const char *const source_outcome_names[];

struct source {
    size_t number; /* from 1; the reports cite it by this */
    struct url url;
    bool allowed;
    enum source_outcome outcome;
    char *detail;
    char *missing_grant; /* the --network value that it lacked; may be NULL */
    long status;         /* of the last answer; 0 if there was none */

    /* Only when it was fetched. */
    char *final_url;
    char *fetched_at;
    char *content_type; /* "" if the server gave none */
    struct buffer body; /* decompressed; freed once it is kept */
    struct digest digest;
    char *body_path;
    struct page page;
};

struct sources {
    struct source *items;
    size_t count;
};

/* Adds a remark to the detail. It may quote a server. */
PRINTF(2, 3) void source_remark(struct source *source, const char *pattern, ...);

size_t sources_fetched(const struct sources *sources);
/* The content of sources.json. */
cJSON *sources_to_json(const struct sources *sources);
void sources_free(struct sources *sources);
