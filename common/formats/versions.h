/* Package names and the order of versions, by each ecosystem's own rules. */
#pragma once

#include "common/memory.h"

enum ecosystem {
    ECOSYSTEM_PYPI,   /* PEP 440 versions, PEP 503 names */
    ECOSYSTEM_NPM,    /* SemVer 2 */
    ECOSYSTEM_GO,     /* SemVer 2, with or without the leading v */
    ECOSYSTEM_CRATES, /* SemVer 2 */
};
#define ECOSYSTEM_COUNT 4

/* As OSV spells it: PyPI, npm, Go or crates.io. */
NEVER_NULL const char *ecosystem_name(enum ecosystem ecosystem);
/* By that name, in any letter case, and with any space around it. */
bool ecosystem_find(const char *name, enum ecosystem *found);

/* The one spelling that all names of a package share. The caller frees it. */
NEVER_NULL char *package_normalise(enum ecosystem ecosystem, const char *name);

/* Whether this is one whole version: not a range, and for SemVer not a part such as 1.2. */
bool version_valid(enum ecosystem ecosystem, const char *version);

/* Whether it has a place in the order, as SemVer's 1.2 and 1.02.0 do although they are invalid. */
bool version_readable(enum ecosystem ecosystem, const char *version);

/* Text on which strcmp gives the order below, for comparing one version many times. A key starts
 * with another only if it is a PEP 440 local version of that one. The caller frees it. */
NEVER_NULL char *version_key(enum ecosystem ecosystem, const char *version);

/* Below, at or above zero, like strcmp. Numbers may have any length. SemVer's missing parts count
 * as zero. Text that is no version sorts below every version, and by its bytes. */
int version_compare(enum ecosystem ecosystem, const char *left, const char *right);

/* Includes PEP 440's development releases and Go's pseudo-versions. */
bool version_is_prerelease(enum ecosystem ecosystem, const char *version);

/* Whether the step may break callers. In PEP 440 the epoch or the first number changes; in SemVer
 * the first number does, or the second of a 0.x version. */
bool version_bump_is_major(enum ecosystem ecosystem, const char *from, const char *to);

/* As a manifest needs it: PEP 440's normal form, and a leading v for Go alone. Text that is no
 * version stays as it is. The caller frees it. */
NEVER_NULL char *version_normalise(enum ecosystem ecosystem, const char *version);
