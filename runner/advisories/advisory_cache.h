/* The stored advisories. Beside each file is a hidden receipt, which the audit caste passes over.
 * The struct owns its members. */
#pragma once

#include "common/json.h"
#include "runner/advisories/origins.h"

struct advisory_cache {
    char *path;
    int fd; /* -1 if nothing was ever stored */
};

#define auto_advisory_cache cleanup(advisory_cache_close)

/* For an update it makes the folder, and waits until no other update is going. */
int advisory_cache_open(struct advisory_cache *cache, bool for_update, struct error *err);
void advisory_cache_close(struct advisory_cache *cache);

/* Replaces a file only with one that the audit caste can read and that has advisories. Returns 1
 * if it did, and 0 if the stored one is current. */
int advisory_cache_update(const struct advisory_cache *cache, const struct origin *origin,
                          int64_t patience_ms, struct error *err);

/* {"file", "bytes", "source", "advisories", "ecosystems", "downloaded_at", "checked_at",
 * "age_seconds"}. All but the first two are null for a file that no update left as it is. */
NEVER_NULL cJSON *advisory_cache_describe(const struct advisory_cache *cache, const char *file);
