#include "policy/advisories/range.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Old releases have versions that today's rules refuse, such as 0.7.1.fix1. This gives the numbers
 * that one starts with, or NULL for what is more like a commit or a word. */
static char *leading_numbers(const char *version)
{
    const char *start = version + (*version == 'v');
    size_t length = strspn(start, "0123456789.");
    if (!memchr(start, '.', length) && isalpha((unsigned char)start[length]))
        return NULL;
    int dots = 0;
    for (size_t i = 0; i < length; i++) {
        if (start[i] == '.' && (++dots == 3 || !isdigit((unsigned char)start[i + 1])))
            length = i;
    }
    return isdigit((unsigned char)*start) ? copy_span(start, length) : NULL;
}

static void add_bound(struct range *range, enum bound_kind kind, char *key)
{
    range->introduced |= kind == BOUND_INTRODUCED;
    if (kind != BOUND_LIMIT)
        *array_add(range) = (struct bound){kind, key};
    else if (!range->limit || strcmp(key, range->limit) > 0)
        replace_text(&range->limit, key);
    else
        free(key);
}

bool range_add(struct range *range, struct package *package, enum bound_kind kind,
               const char *version)
{
    if (kind == BOUND_INTRODUCED && text_is(version, "0")) {
        add_bound(range, kind, copy_text(""));
    } else if (version_readable(package->ecosystem, version)) {
        add_bound(range, kind, version_key(package->ecosystem, version));
        if (kind == BOUND_FIXED)
            package_add_fix(package, version);
    } else if (kind == BOUND_LIMIT) {
        range->unlimited = true; /* "*" */
    } else {
        /* In doubt, the release with those numbers is affected. */
        auto_free char *near = leading_numbers(version);
        if (!near)
            return false;
        add_bound(range, kind == BOUND_FIXED ? BOUND_LAST_AFFECTED : kind,
                  version_key(package->ecosystem, near));
    }
    return true;
}

static int compare_bounds(const void *left, const void *right)
{
    return strcmp(((const struct bound *)left)->key, ((const struct bound *)right)->key);
}

static void add_span(const struct range *range, struct package *package, const char *from,
                     const char *to, bool includes_to)
{
    if (range->limit && !range->unlimited && (!to || strcmp(range->limit, to) <= 0))
        package_add_span(package, from, range->limit, false);
    else
        package_add_span(package, from, to, includes_to);
}

void range_finish(struct range *range, struct package *package)
{
    /* A range must say where it starts. One that only says where it ends still warns of a fault. */
    if (range->count && !range->introduced)
        add_bound(range, BOUND_INTRODUCED, copy_text(""));
    if (range->count)
        qsort(range->items, range->count, sizeof(*range->items), compare_bounds);
    const char *from = NULL;
    for (size_t i = 0; i < range->count;) {
        const char *key = range->items[i].key;
        bool has[BOUND_KINDS] = {0};
        for (; i < range->count && text_is(range->items[i].key, key); i++)
            has[range->items[i].kind] = true;
        /* At one version, an open span ends before the next starts; else one starts and ends. */
        bool was_open = from;
        if (!was_open && has[BOUND_INTRODUCED])
            from = key;
        if (from && (has[BOUND_FIXED] || has[BOUND_LAST_AFFECTED])) {
            add_span(range, package, from, key, has[BOUND_LAST_AFFECTED]);
            from = was_open && has[BOUND_INTRODUCED] ? key : NULL;
        }
    }
    if (from)
        add_span(range, package, from, NULL, false);
}

void range_free(struct range *range)
{
    array_each (bound, range)
        free(bound->key);
    free(range->items);
    free(range->limit);
}
