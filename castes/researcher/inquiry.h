/* Reading the researcher's instructions as people type them. The struct owns its members. */
#pragma once

#include "castes/researcher/url.h"

#define QUESTION_LIMIT (4 * KIB)
#define SOURCES_LIMIT 32

struct inquiry {
    char *question; /* one line */
    struct {
        struct url *items;
        size_t count;
    } urls; /* in the order given, without repeats */
};

/* Any error is a usage error. */
int inquiry_parse(const char *instructions, struct inquiry *inquiry, struct error *err);
void inquiry_free(struct inquiry *inquiry);
