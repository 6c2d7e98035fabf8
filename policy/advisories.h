/* Advisories: which versions of a package are unsafe, and the lowest release that is not.
 * Name the packages with advisories_want, add documents, then ask. Names may have any spelling. */
#pragma once

#include "common/error.h"
#include "common/formats/versions.h"
#include "common/text.h"

struct advisories;

#define auto_advisories cleanup(advisories_free)

NEVER_NULL struct advisories *advisories_new(void);
void advisories_free(struct advisories **advisories);

/* Only the advisories of wanted packages are kept. Wanting one twice does no harm. */
void advisories_want(struct advisories *advisories, enum ecosystem ecosystem, const char *name);

/* Adds a JSON document: an OSV record, a list of them, {"vulns": [...]}, or a map of names to
 * their lowest safe versions. An error names the line. */
int advisories_add(struct advisories *advisories, const char *text, size_t length,
                   struct error *err);

/* How many usable advisories were read for an ecosystem, wanted or not. A map names no ecosystem,
 * so an entry counts for each one in which its version can be read. */
size_t advisories_count(const struct advisories *advisories, enum ecosystem ecosystem);
/* The same for all ecosystems, counting each advisory once. */
size_t advisories_total(const struct advisories *advisories);

struct exposure {
    struct strings ids; /* of the advisories that affect the version, sorted; none if it is safe */
    /* The lowest higher release that no advisory affects, as version_normalise spells it. NULL if
     * the version is safe, or if the advisories name no such release. */
    char *fixed;
};

#define auto_exposure cleanup(exposure_free)

/* Fills a zeroed `exposure`. */
void advisories_check(const struct advisories *advisories, enum ecosystem ecosystem,
                      const char *name, const char *version, struct exposure *exposure);
void exposure_free(struct exposure *exposure);
