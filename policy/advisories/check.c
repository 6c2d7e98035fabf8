/* Judges one version of a package, and finds the release to move to. */
#include <stdlib.h>
#include <string.h>

#include "policy/advisories/catalogue.h"

static bool is_affected(const struct package *package, const char *key)
{
    array_each (span, &package->spans) {
        if (span_holds(span, key))
            return true;
    }
    return false;
}

/* Of two spellings of one version the fuller wins, whichever was read first. */
static int compare_fixes(const void *left, const void *right)
{
    const struct fix *one = left, *other = right;
    int order = strcmp(one->key, other->key);
    return order ? order : strcmp(other->version, one->version);
}

/* Only a version that some advisory calls fixed is known to have been released. */
static const char *lowest_safe(const struct package *package, const char *key, bool wants_final)
{
    auto_free struct fix *higher = allocate(package->fixes.count, sizeof(*higher));
    size_t count = 0;
    array_each (fix, &package->fixes) {
        if (strcmp(fix->key, key) > 0)
            higher[count++] = *fix;
    }
    qsort(higher, count, sizeof(*higher), compare_fixes);
    const char *prerelease = NULL;
    for (size_t i = 0; i < count; i++) {
        if (is_affected(package, higher[i].key))
            continue;
        if (!wants_final || !version_is_prerelease(package->ecosystem, higher[i].version))
            return higher[i].version;
        if (!prerelease)
            prerelease = higher[i].version;
    }
    return prerelease;
}

void advisories_check(const struct advisories *advisories, enum ecosystem ecosystem,
                      const char *name, const char *version, struct exposure *exposure)
{
    const struct package *package = package_find(advisories, ecosystem, name);
    if (!package)
        return;
    auto_free char *key = version_key(ecosystem, version);
    array_each (span, &package->spans) {
        if (span_holds(span, key))
            strings_add(&exposure->ids, span->id);
    }
    if (!exposure->ids.count)
        return;
    strings_sort(&exposure->ids);
    const char *fixed = lowest_safe(package, key, !version_is_prerelease(ecosystem, version));
    exposure->fixed = fixed ? copy_text(fixed) : NULL;
}

void exposure_free(struct exposure *exposure)
{
    strings_free(&exposure->ids);
    free_at(&exposure->fixed);
}
