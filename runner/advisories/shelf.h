/* The stored advisories. Beside each file is a hidden receipt, which the audit caste passes over.
 * The struct owns its members. */
#pragma once

#include "common/json.h"
#include "runner/advisories/origins.h"

struct shelf {
    char *path;
    int fd; /* -1 if nothing was ever stored */
};

#define auto_shelf cleanup(shelf_close)

/* For an update it makes the folder, and waits until no other update is going. */
int shelf_open(struct shelf *shelf, bool for_update, struct error *err);
void shelf_close(struct shelf *shelf);

/* Replaces a file only with one that the audit caste can read and that has advisories. Returns 1
 * if it did, and 0 if the stored one is current. */
int shelf_update(const struct shelf *shelf, const struct origin *origin, int64_t patience_ms,
                 struct error *err);

/* {"file", "bytes", "source", "advisories", "ecosystems", "downloaded_at", "checked_at",
 * "age_seconds"}. All but the first two are null for a file that no update left as it is. */
NEVER_NULL cJSON *shelf_describe(const struct shelf *shelf, const char *file);
