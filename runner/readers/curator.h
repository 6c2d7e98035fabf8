/* Reading a curator's inbox, and what it proposes. */
#pragma once

#include "runner/readers/reading.h"

/* Gives what inbox_parse would, masked, to be handed to the curator. The caller frees it. */
cJSON *inbox_read(const struct reading *reading, const char *name, const struct buffer *text,
                  struct error *err);

struct proposal_source {
    const char *kind; /* one of inbox_kinds */
    char *id;
};

struct memory_proposal {
    const char *memory_class; /* one of memory_classes */
    char *content, *rationale;
    struct {
        struct proposal_source *items;
        size_t count;
    } sources;
};

/* It owns its members. Those that say the same are merged. */
struct memory_proposals {
    struct memory_proposal *items;
    size_t count;
    struct strings held_back; /* "proposal N" for each that looks like a credential */
};

/* Fills a zeroed struct from the file at `path`, which no job can change. */
int proposals_read(const struct reading *reading, const char *path,
                   struct memory_proposals *proposals, struct error *err);
/* As memory_propose takes it. */
NEVER_NULL cJSON *proposal_to_json(const struct memory_proposal *proposal);
void proposals_free(struct memory_proposals *proposals);
