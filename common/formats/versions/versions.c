#include "common/formats/versions.h"

#include <ctype.h>
#include <string.h>

#include "common/formats/versions/scheme.h"
#include "common/text.h"

static const struct rules {
    const char *name;
    bool (*read)(const char *text, struct reading *reading);
    const char *prefix;  /* of a version in a manifest */
    const char *hyphens; /* what counts as one in a name that ignores case; NULL for exact names */
    bool joins_hyphens;
    bool allows_v; /* before a version */
} ecosystems[ECOSYSTEM_COUNT] = {
    [ECOSYSTEM_PYPI] = {"PyPI", pep440_read, "", .allows_v = true, .hyphens = "-_.",
                        .joins_hyphens = true},
    [ECOSYSTEM_NPM] = {"npm", semver_read, "", .allows_v = true},
    [ECOSYSTEM_GO] = {"Go", semver_read, "v", .allows_v = true},
    [ECOSYSTEM_CRATES] = {"crates.io", semver_read, "", .hyphens = "-_"},
};

#define auto_reading cleanup(reading_free)

static void reading_free(struct reading *reading)
{
    buffer_free(&reading->key);
    buffer_free(&reading->normal);
}

const char *ecosystem_name(enum ecosystem ecosystem)
{
    return ecosystems[ecosystem].name;
}

bool ecosystem_find(const char *name, enum ecosystem *found)
{
    auto_free char *trimmed = text_trim(name);
    for (enum ecosystem ecosystem = 0; ecosystem < ECOSYSTEM_COUNT; ecosystem++) {
        if (strcasecmp(trimmed, ecosystems[ecosystem].name) == 0) {
            *found = ecosystem;
            return true;
        }
    }
    return false;
}

char *package_normalise(enum ecosystem ecosystem, const char *name)
{
    const struct rules *rules = &ecosystems[ecosystem];
    char *normal = copy_text(name), *end = normal;
    if (!rules->hyphens)
        return normal;
    for (; *name; name++) {
        if (!strchr(rules->hyphens, *name))
            *end++ = (char)tolower((unsigned char)*name);
        else if (!rules->joins_hyphens || end == normal || end[-1] != '-')
            *end++ = '-';
    }
    *end = '\0';
    return normal;
}

bool version_valid(enum ecosystem ecosystem, const char *version)
{
    auto_reading struct reading reading = {0};
    return ecosystems[ecosystem].read(version, &reading) && !reading.loose &&
           (*version != 'v' || ecosystems[ecosystem].allows_v);
}

bool version_readable(enum ecosystem ecosystem, const char *version)
{
    auto_reading struct reading reading = {0};
    return ecosystems[ecosystem].read(version, &reading);
}

char *version_key(enum ecosystem ecosystem, const char *version)
{
    auto_reading struct reading reading = {0};
    if (ecosystems[ecosystem].read(version, &reading))
        return buffer_take(&reading.key);
    return format("%c%s%c", KEY_END, version, KEY_END);
}

int version_compare(enum ecosystem ecosystem, const char *left, const char *right)
{
    auto_free char *one = version_key(ecosystem, left);
    auto_free char *other = version_key(ecosystem, right);
    return strcmp(one, other);
}

bool version_is_prerelease(enum ecosystem ecosystem, const char *version)
{
    auto_reading struct reading reading = {0};
    return ecosystems[ecosystem].read(version, &reading) && reading.prerelease;
}

bool version_bump_is_major(enum ecosystem ecosystem, const char *from, const char *to)
{
    auto_reading struct reading one = {0};
    auto_reading struct reading other = {0};
    return !ecosystems[ecosystem].read(from, &one) || !ecosystems[ecosystem].read(to, &other) ||
           one.series != other.series || memcmp(one.key.data, other.key.data, one.series) != 0;
}

char *version_normalise(enum ecosystem ecosystem, const char *version)
{
    auto_reading struct reading reading = {0};
    if (!ecosystems[ecosystem].read(version, &reading))
        return copy_text(version);
    return format("%s%s", ecosystems[ecosystem].prefix, reading.normal.data);
}
