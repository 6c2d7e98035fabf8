/* Holding a survey against the advisories: first to bump what can be, then to see what is left. */
#pragma once

#include "castes/audit/findings.h"
#include "castes/audit/survey.h"

/* Borrows its pointers. */
struct audit {
    struct survey *survey;
    const struct advisories *advisories;
    cJSON *report;
    bool relocks; /* a lock command runs between the two steps */
};

/* One alternative of a dependency's range. It borrows its pointers. */
struct range_pin {
    const struct audit *audit;
    struct manifest *file;
    const struct dependency *dependency;
    const struct bounds *range;
    const struct clause *floor;
};

/* caps.c: what rules a version out, or NULL. The caller frees it. */
char *caps_find(const struct range_pin *pin, const char *to);

/* pins.c: adds an edit, and an entry in "bumps", for each unsafe pin that can be raised. */
void pins_bump(const struct audit *audit);
/* Adds the pins of the manifests that are still unsafe to "left". */
void pins_check(const struct audit *audit);

/* locks.c: adds the lock files and hashes that lack a bump, and what lock files hold unsafely. */
void locks_check(const struct audit *audit);
/* The highest version in the manifest's lock files that an alternative of the range admits, or
 * NULL. The caller frees it. */
char *locks_resolve(const struct survey *survey, const struct manifest *manifest, const char *key,
                    const struct bounds *range, size_t alternative);

/* coverage.c: lists the files, counts the versions that were checked, and adds those that could
 * not be to "unchecked". */
void coverage_check(const struct audit *audit);
