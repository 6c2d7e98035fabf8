#include "policy/harness/splice.h"

#include <string.h>

#define SPACE " \t\r\n"

bool texts_agree(const char *one, const char *other, const char *ignored)
{
    for (;; one++, other++) {
        one += strspn(one, ignored);
        other += strspn(other, ignored);
        if (*one != *other || !*one)
            return *one == *other;
    }
}

static bool has_all(const struct strings *sorted, const struct strings *some)
{
    strings_each (item, some) {
        if (!strings_has_sorted(sorted, item))
            return false;
    }
    return true;
}

/* Where the side that gives the source lacks the file, so does the tree. */
static void splice(struct version *version, bool has_source, const struct sections *source,
                   const struct sections *tests)
{
    version->from = has_source ? VERSION_SPLICED : VERSION_OF_SOURCE;
    sections_splice(source, tests, &version->text);
}

bool divide_sections(const struct change *change, const struct sections *old,
                     const struct sections *new, struct division *division)
{
    auto_strings struct strings before = {0}, after = {0};
    sections_list_chosen(old, &before);
    sections_list_chosen(new, &after);
    division->only_adds = has_all(&after, &before);
    division->source = true;
    if (division->only_adds && before.count == after.count)
        return false;
    splice(&division->old_tests, change->new_mode, new, old);
    splice(&division->new_tests, change->old_mode, old, new);
    division->source = !texts_agree(buffer_text(&division->old_tests.text), old->text.data, SPACE);
    return true;
}
