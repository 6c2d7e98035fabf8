#include "common/formats/manifests/manifest.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "common/beneath.h"
#include "common/file.h"
#include "common/formats/manifests/kinds.h"
#include "common/utf8.h"

#define MANIFEST_LIMIT (128 * MIB)

struct encoding {
    const char *mark;
    size_t mark_length;
    size_t width;
    size_t low_byte;
};

static const struct encoding encodings[] = {
    {"\xff\xfe\0\0", 4, 4, 0}, {"\0\0\xfe\xff", 4, 4, 3}, {"\xff\xfe", 2, 2, 0},
    {"\xfe\xff", 2, 2, 1},     {UTF8_BOM, 3, 1, 0},       {"", 0, 1, 0},
};

static const struct encoding *encoding_of(const struct buffer *bytes)
{
    const struct encoding *encoding = encodings;
    while (bytes->length < encoding->mark_length ||
           memcmp(buffer_text(bytes), encoding->mark, encoding->mark_length) != 0)
        encoding++;
    return encoding;
}

static char narrow_unit(const struct encoding *encoding, const char *unit)
{
    for (size_t i = 0; i < encoding->width; i++) {
        if (i == encoding->low_byte ? unit[i] & 0x80 : unit[i])
            return '?';
    }
    return unit[encoding->low_byte];
}

static void decode(struct manifest *manifest)
{
    const struct encoding *encoding = manifest->encoding = encoding_of(&manifest->bytes);
    const char *units = buffer_text(&manifest->bytes) + encoding->mark_length;
    size_t count = (manifest->bytes.length - encoding->mark_length) / encoding->width;
    if (encoding->width == 1)
        buffer_add(&manifest->text, units, count);
    for (size_t i = manifest->text.length; i < count; i++)
        buffer_add_byte(&manifest->text, narrow_unit(encoding, units + i * encoding->width));
}

static int compare_places(const void *left, const void *right, void *dependencies)
{
    const struct dependency *items = dependencies;
    size_t one = *(const size_t *)left, other = *(const size_t *)right;
    int order = strcmp(items[one].key, items[other].key);
    return order ? order : (one > other) - (one < other);
}

static void index_keys(struct manifest *manifest)
{
    for (size_t i = 0; i < manifest->dependencies.count; i++)
        *array_add(&manifest->by_key) = i;
    if (manifest->by_key.count)
        qsort_r(manifest->by_key.items, manifest->by_key.count, sizeof(size_t), compare_places,
                manifest->dependencies.items);
}

const struct dependency *manifest_named(const struct manifest *manifest, const char *key,
                                        const struct dependency *after)
{
    const struct dependency *found = NULL;
    for (size_t low = 0, high = manifest->by_key.count; low < high;) {
        size_t middle = (low + high) / 2;
        const struct dependency *entry =
            &manifest->dependencies.items[manifest->by_key.items[middle]];
        int order = strcmp(entry->key, key);
        if (order < 0 || (order == 0 && after && entry <= after)) {
            low = middle + 1;
        } else {
            high = middle;
            found = order ? NULL : entry;
        }
    }
    return found;
}

int manifest_read(struct manifest *manifest, struct error *err)
{
    decode(manifest);
    const char *text = buffer_text(&manifest->text), *at = text;
    for (; *(at += strcspn(at, "\r\n")); at++) {
        if (!text_starts(at, "\r\n"))
            *array_add(&manifest->line_ends) = (size_t)(at - text);
    }
    if (at < text + manifest->text.length)
        return manifest_fault(manifest, (size_t)(at - text), err,
                              "it has a NUL byte; save it as UTF-8");
    if (manifest->format->read(manifest, err) < 0)
        return -1;
    index_keys(manifest);
    return 0;
}

int manifest_load(struct manifest *manifest, int top, struct error *err)
{
    if (read_regular(top, manifest->path, MANIFEST_LIMIT, &manifest->bytes, err) < 0)
        return -1;
    return manifest_read(manifest, err);
}

static int compare_edits(const void *left, const void *right)
{
    const struct edit *first = left, *second = right;
    return (first->at > second->at) - (first->at < second->at);
}

static void add_encoded(struct buffer *out, const struct encoding *encoding, const char *text)
{
    for (; *text; text++) {
        char unit[4] = {0};
        unit[encoding->low_byte] = *text;
        buffer_add(out, unit, encoding->width);
    }
}

void manifest_edited(struct manifest *manifest, struct buffer *out)
{
    if (manifest->edits.count)
        qsort(manifest->edits.items, manifest->edits.count, sizeof(struct edit), compare_edits);
    const struct encoding *encoding = manifest->encoding;
    const char *bytes = buffer_text(&manifest->bytes);
    size_t copied = 0;
    array_each (edit, &manifest->edits) {
        size_t start = encoding->mark_length + edit->at * encoding->width;
        buffer_add(out, bytes + copied, start - copied);
        add_encoded(out, encoding, edit->text);
        copied = start + edit->length * encoding->width;
    }
    buffer_add(out, bytes + copied, manifest->bytes.length - copied);
}

int manifest_save(struct manifest *manifest, int top, struct error *err)
{
    if (!manifest->edits.count)
        return 0;
    auto_buffer struct buffer out = {0};
    manifest_edited(manifest, &out);
    auto_close int fd = open_beneath(top, manifest->path, O_WRONLY | O_TRUNC);
    if (fd < 0 || write_all(fd, out.data, out.length) < 0)
        return error_errno(err, "cannot write %s", manifest->path);
    return 0;
}

void manifest_forget(struct manifest *manifest)
{
    array_each (dependency, &manifest->dependencies) {
        free(dependency->name);
        free(dependency->key);
        free(dependency->spec);
        free(dependency->hash);
        free(dependency->catalog);
        free(dependency->marker);
    }
    free_at(&manifest->dependencies.items);
    free_at(&manifest->by_key.items);
    manifest->dependencies.count = manifest->by_key.count = 0;
}

void manifest_free(struct manifest *manifest)
{
    manifest_forget(manifest);
    array_each (inclusion, &manifest->inclusions)
        free(inclusion->path);
    array_each (edit, &manifest->edits)
        free(edit->text);
    free(manifest->inclusions.items);
    free(manifest->edits.items);
    free(manifest->line_ends.items);
    free(manifest->path);
    free(manifest->package);
    free(manifest->fault);
    strings_free(&manifest->locks);
    buffer_free(&manifest->bytes);
    buffer_free(&manifest->text);
    strings_free(&manifest->members);
    strings_free(&manifest->excluded);
    *manifest = (struct manifest){0};
}

size_t manifest_line(const struct manifest *manifest, size_t at)
{
    size_t low = 0, high = manifest->line_ends.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (manifest->line_ends.items[middle] < at)
            low = middle + 1;
        else
            high = middle;
    }
    return low + 1;
}

int manifest_fault(const struct manifest *manifest, size_t at, struct error *err,
                   const char *pattern, ...)
{
    auto_free char *cause = FORMAT_ARGUMENTS(pattern);
    return error_set(err, "%s: line %zu: %s", manifest->path, manifest_line(manifest, at), cause);
}

struct dependency *manifest_add(struct manifest *manifest, const char *name, const char *spec,
                                size_t at, enum dialect dialect)
{
    struct dependency *dependency = array_add(&manifest->dependencies);
    dependency->name = copy_text(name);
    dependency->key = package_normalise(manifest->format->ecosystem, name);
    dependency->spec = copy_text(spec);
    dependency->at = at;
    dependency->dialect = dialect;
    return dependency;
}

struct dependency *manifest_add_unchecked(struct manifest *manifest, const char *name,
                                          const char *spec, size_t at, enum why_unchecked why)
{
    struct dependency *dependency = manifest_add(manifest, name, spec, at, DIALECT_EXACT);
    dependency->unchecked = why;
    return dependency;
}

bool manifest_next_line(const struct manifest *manifest, struct text_line *line)
{
    if (line->next >= manifest->text.length)
        return false;
    const char *start = manifest->text.data + line->next;
    size_t length = strcspn(start, "\r\n");
    replace_text(&line->text, copy_span(start, length));
    line->at = line->next;
    line->next += length + (text_starts(start + length, "\r\n") ? 2 : 1);
    return true;
}

void text_line_free(struct text_line *line)
{
    free_at(&line->text);
}
