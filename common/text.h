/* Comparing strings, and lists of them. A list owns its strings; a zeroed struct is empty. */
#pragma once

#include "common/memory.h"

bool text_is(const char *text, const char *other); /* false if `text` is NULL */
bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
/* Whether it is NULL, empty or all white space. */
bool text_is_blank(const char *text);
/* Whether `text` is in a NULL-terminated list. */
bool text_among(const char *text, const char *const *list);
/* Its index in such a list, or -1. */
int text_index(const char *text, const char *const *list);
/* A copy without the white space at either end. */
char *text_trim(const char *text);
/* The first line that is not blank, cut to about `limit` bytes with "..." to show the cut. */
char *text_headline(const char *text, size_t limit);
/* "" for one, else "s". */
const char *plural(size_t count);

struct strings {
    char **items; /* NULL-terminated once anything is added, so it can serve as an argv */
    size_t count;
};

#define auto_strings cleanup(strings_free)
#define strings_each(item, list)                                                                   \
    for (char *const *item##_at = (list)->items, *(item); item##_at && ((item) = *item##_at);      \
         item##_at++)

void strings_add(struct strings *list, const char *text);
/* Takes over `text`, which must be allocated. */
void strings_adopt(struct strings *list, char *text);
void strings_add_once(struct strings *list, const char *text);
void strings_add_all(struct strings *list, const struct strings *more);
/* Adds those of `more` that it lacks. */
void strings_merge(struct strings *list, const struct strings *more);
/* Adds each piece of `text` between separators, leaving out empty ones. */
void strings_split(struct strings *list, const char *text, char separator);
bool strings_has(const struct strings *list, const char *text);
/* Sorts by bytes and drops repeats, after which the next two may be used. */
void strings_sort(struct strings *list);
bool strings_has_sorted(const struct strings *list, const char *text);
/* The index of `text`, or the count if it is absent. */
size_t strings_place(const struct strings *list, const char *text);
char *strings_join(const struct strings *list, const char *separator);
void strings_free(struct strings *list);
