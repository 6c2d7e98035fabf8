/* Events in words, for live progress and `skep logs`. The text is still the job's: escape it. */
#pragma once

#include "common/json.h"

/* One line about an event, for the caller to free; NULL for one that says nothing new. */
char *event_describe(const cJSON *event);
/* The same while the run is going. */
char *event_announce(const cJSON *event);
