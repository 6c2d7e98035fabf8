/* What may vary in Cargo's files. */
#include "policy/landing/rules.h"
#include "policy/landing/tokens.h"

static bool range(struct cursor *cursor)
{
    return blank(cursor, cargo_range_end);
}

static bool version(struct cursor *cursor)
{
    return blank(cursor, semver_end);
}

static bool checksum(struct cursor *cursor)
{
    return blank(cursor, hex_end);
}

/* "syn 2.0.1", where a lock file holds more than one syn. The source may follow. */
static bool reference(struct cursor *cursor)
{
    return keep_any(cursor, ALPHANUMERIC "-_") && keep(cursor, " ") && version(cursor) &&
           (!keep(cursor, " (") || keep(cursor, cursor->at));
}

/* "*dependencies" takes in "dev-dependencies" and "build-dependencies". */
const struct rule cargo_toml_rules[] = {
    {"/*dependencies/*", .value = range},
    {"/*dependencies/*/version", .value = range},
    {"/target/*/*dependencies/*", .value = range},
    {"/target/*/*dependencies/*/version", .value = range},
    {"/workspace/dependencies/*", .value = range},
    {"/workspace/dependencies/*/version", .value = range},
    {0},
};

const struct rule cargo_lock_rules[] = {
    {"/package/version", .value = version},
    {"/package/checksum", .value = checksum},
    {"/package/dependencies", .value = reference},
    {0},
};
