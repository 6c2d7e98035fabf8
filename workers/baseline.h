/* The workspace as it was before any edit, and how it differs now. This holds whatever the job
 * does to its branches, commits and index meanwhile. The struct owns its members. */
#pragma once

#include "workers/kit/work.h"

/* Files past this many are in the result, but get no event. */
#define FILE_EVENTS_LIMIT 1000

struct baseline {
    char *commit;
    struct strings settings; /* point git at our own copy of the index */
    size_t file_events;
};

int baseline_take(struct baseline *baseline, struct work *work, struct error *err);
void baseline_free(struct baseline *baseline);

/* Sets the work's changed files, with an event for each that is new to that list. */
int baseline_compare(struct baseline *baseline, struct work *work, struct error *err);
