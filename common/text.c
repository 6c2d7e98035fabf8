#include "common/text.h"

#include <stdlib.h>
#include <string.h>

#include "common/buffer.h"

#define WHITE_SPACE " \t\r\n"

bool text_is(const char *text, const char *other)
{
    return text && strcmp(text, other) == 0;
}

bool text_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool text_is_blank(const char *text)
{
    return !text || !text[strspn(text, " \t\r\n")];
}

int text_index(const char *text, const char *const *list)
{
    for (int i = 0; list[i]; i++) {
        if (text_is(text, list[i]))
            return i;
    }
    return -1;
}

bool text_among(const char *text, const char *const *list)
{
    return text_index(text, list) >= 0;
}

char *text_trim(const char *text)
{
    text += strspn(text, WHITE_SPACE);
    size_t length = strlen(text);
    while (length && strchr(WHITE_SPACE, text[length - 1]))
        length--;
    return copy_span(text, length);
}

char *text_headline(const char *text, size_t limit)
{
    text += strspn(text, WHITE_SPACE);
    size_t length = strcspn(text, "\r\n");
    if (length <= limit)
        return copy_span(text, length);
    /* Back up to the start of a UTF-8 character. */
    while (limit && (text[limit] & 0xc0) == 0x80)
        limit--;
    return format("%.*s...", (int)limit, text);
}

const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

void strings_adopt(struct strings *list, char *text)
{
    *array_add(list) = text;
}

void strings_add(struct strings *list, const char *text)
{
    strings_adopt(list, copy_text(text));
}

void strings_add_once(struct strings *list, const char *text)
{
    if (!strings_has(list, text))
        strings_add(list, text);
}

void strings_add_all(struct strings *list, const struct strings *more)
{
    strings_each (text, more)
        strings_add(list, text);
}

void strings_merge(struct strings *list, const struct strings *more)
{
    strings_each (text, more)
        strings_add_once(list, text);
}

void strings_split(struct strings *list, const char *text, char separator)
{
    while (*text) {
        const char *end = strchrnul(text, separator);
        if (end > text)
            strings_adopt(list, copy_span(text, (size_t)(end - text)));
        text = *end ? end + 1 : end;
    }
}

bool strings_has(const struct strings *list, const char *text)
{
    return list->count && text_among(text, (const char *const *)list->items);
}

static int compare(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void strings_sort(struct strings *list)
{
    if (list->count < 2)
        return;
    qsort(list->items, list->count, sizeof(char *), compare);
    size_t kept = 1;
    for (size_t i = 1; i < list->count; i++) {
        if (text_is(list->items[i], list->items[kept - 1]))
            free(list->items[i]);
        else
            list->items[kept++] = list->items[i];
    }
    list->items[list->count = kept] = NULL;
}

size_t strings_place(const struct strings *list, const char *text)
{
    char **found =
        list->count ? bsearch(&text, list->items, list->count, sizeof(char *), compare) : NULL;
    return found ? (size_t)(found - list->items) : list->count;
}

bool strings_has_sorted(const struct strings *list, const char *text)
{
    return strings_place(list, text) < list->count;
}

char *strings_join(const struct strings *list, const char *separator)
{
    struct buffer joined = {0};
    for (size_t i = 0; i < list->count; i++) {
        buffer_add_text(&joined, i ? separator : "");
        buffer_add_text(&joined, list->items[i]);
    }
    return buffer_take(&joined);
}

void strings_free(struct strings *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free_at(&list->items);
    list->count = 0;
}
