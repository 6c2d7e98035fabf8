/* The input is the name of a manifest or a lock file on one line, and then that file. */
#include <string.h>

#include "common/formats/manifests/kinds.h"
#include "tests/fuzz/fuzz.h"

#define RAISED "7.8.9"

static bool parse_range(struct bounds *range, const struct manifest *file,
                        const struct dependency *dependency)
{
    return !dependency->unchecked &&
           bounds_parse(range, file->format->ecosystem, dependency->dialect, dependency->spec);
}

/* As an audit would, if every version below RAISED were unsafe. */
static const struct clause *unsafe_floor(const struct bounds *range, size_t alternative)
{
    const struct clause *floor = bounds_floor(range, alternative);
    return floor && version_compare(range->ecosystem, floor->version, RAISED) < 0 ? floor : NULL;
}

static void raise_floors(struct manifest *file, const struct dependency *dependency)
{
    auto_bounds struct bounds range = {0};
    if (!parse_range(&range, file, dependency))
        return;
    for (size_t i = 0; i < range.alternatives; i++) {
        const struct clause *floor = unsafe_floor(&range, i);
        (void)bounds_admits(&range, i, RAISED);
        if (!floor)
            continue;
        size_t at;
        char *text = bounds_raise(&range, floor, RAISED, &at);
        *array_add(&file->edits) = (struct edit){dependency->at + at, floor->end - at, text};
    }
}

/* Only a replace directive, which names a version, can tell a raised one from the old. */
static void check_raised(const struct manifest *before, const struct manifest *after, size_t index)
{
    const struct dependency *old = &before->dependencies.items[index];
    const struct dependency *new = &after->dependencies.items[index];
    auto_bounds struct bounds was = {0};
    auto_bounds struct bounds is = {0};
    assert(text_is(old->name, new->name) && text_is(old->hash ?: "", new->hash ?: ""));
    if (!parse_range(&was, before, old) || (new->unchecked && before->format->read == go_mod_read))
        return;
    assert(parse_range(&is, after, new) && is.alternatives == was.alternatives);
    for (size_t i = 0; i < was.alternatives; i++) {
        if (unsafe_floor(&was, i))
            assert(version_compare(is.ecosystem, bounds_floor(&is, i)->version, RAISED) == 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    const uint8_t *end = memchr(bytes, '\n', length);
    if (!end)
        return 0;
    size_t named = (size_t)(end - bytes);
    cleanup(manifest_free) struct manifest file = {.path = copy_span((const char *)bytes, named)};
    auto_error struct error err = {0};
    if (!(file.format = file_format_of(file.path)) || !file.format->read)
        return 0;
    buffer_add(&file.bytes, end + 1, length - named - 1);
    if (manifest_read(&file, &err) < 0) {
        assert(strstr(err.cause, "line "));
        return 0;
    }
    array_each (dependency, &file.dependencies) {
        auto_bounds struct bounds range = {0};
        assert(dependency->at <= file.text.length);
        if (file.format->locks)
            parse_range(&range, &file, dependency);
        else
            raise_floors(&file, dependency);
    }
    cleanup(manifest_free) struct manifest edited = {.path = copy_text(file.path),
                                                     .format = file.format};
    manifest_edited(&file, &edited.bytes);
    assert(manifest_read(&edited, &err) == 0);
    assert(edited.dependencies.count == file.dependencies.count);
    for (size_t i = 0; i < file.dependencies.count && !file.format->locks; i++)
        check_raised(&file, &edited, i);
    return 0;
}
