#include "castes/marker_lists.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "castes/markers.h"
#include "common/pasted.h"
#include "common/prose.h"
#include "common/text.h"

#define LINES_LIMIT 1000

struct found {
    struct marker marker;
    struct marker_list *list;
};

struct founds {
    struct found *items;
    size_t count;
};

static void founds_free(struct founds *founds)
{
    free_at(&founds->items);
}

/* Whether the words before `at` leave no sentence open: there are none, or they end in a mark. */
static bool follows_a_break(const char *text, const char *at)
{
    while (at > text && isblank((unsigned char)at[-1]))
        at--;
    return at == text || strchr("\n.;!?#*->", at[-1]);
}

/* Amid a sentence, "these files:" is a marker only where no line opens with that marker. */
static void find_markers(const char *text, struct marker_list *list, const char *name,
                         struct founds *founds)
{
    struct marker marker;
    bool opens_a_line = marker_find(text, list->names[0], &marker) ||
                        (list->names[1] && marker_find(text, list->names[1], &marker));
    bool may_interrupt = !opens_a_line && name == list->names[0];
    for (const char *at = text; *at && founds->count <= LINES_LIMIT; at++) {
        bool is_marker = at == text || at[-1] == '\n'
                             ? marker_at(at, name, &marker)
                             : marker_inside(text, at, name, &marker) &&
                                   (may_interrupt || follows_a_break(text, at));
        if (is_marker) {
            *array_add(founds) = (struct found){marker, list};
            at = marker.rest - 1;
        }
    }
}

/* In "a.md. It must include:", the words before the marker are its sentence's, and no items. */
static const char *sentence_start(const char *start, const char *marker)
{
    const char *at = marker;
    while (at > start && (isalpha((unsigned char)at[-1]) || at[-1] == ' '))
        at--;
    bool opens = at > start && (at[-1] == '\n' || (at[-1] == '.' && *at == ' '));
    bool leads_in =
        opens && islower((unsigned char)*marker) && isupper((unsigned char)at[strspn(at, " ")]);
    return leads_in ? at : marker;
}

/* The start of the next marker, or of its line if only a heading's or a bullet's mark is there. */
static const char *section_end(const struct found *found, const struct founds *founds)
{
    const char *start = found->marker.rest, *end = start + strlen(start);
    array_each (other, founds) {
        if (other->marker.line > found->marker.line && other->marker.line < end)
            end = other->marker.line < start ? start : other->marker.line;
    }
    const char *line = end = sentence_start(start, end);
    while (*end && line > start && strchr(" \t#*->", line[-1]))
        line--;
    return line > start && line[-1] == '\n' ? line : end;
}

/* What the lines of a list have shown so far. */
struct shape {
    size_t lines;
    bool bulleted, bare; /* the last item had a line of its own, with a bullet or without */
    bool open;           /* it ended in a separator */
    bool gap;            /* a blank line follows it */
    bool spaced;         /* one came before it too */
};

enum fit {
    FIT_ITEM,
    FIT_END,
    FIT_UNCLEAR,
};

static bool is_sentence(const char *line)
{
    size_t word = strspn(line + 1, "abcdefghijklmnopqrstuvwxyz'") + 1;
    return isupper((unsigned char)*line) && (line[word] == ' ' || !line[word + !!line[word]]) &&
           strchr(".!?:", line[strlen(line) - 1]);
}

static enum fit fit_of(const char *line, const struct shape *shape, bool of_phrases)
{
    const char *item = marker_skip_bullet(line);
    bool bulleted = item > line, sentence = is_sentence(item);
    if (!shape->lines || (shape->open && !shape->gap) ||
        (bulleted && (shape->bulleted || !shape->gap)))
        return FIT_ITEM;
    if (text_starts(line + strspn(line, "#"), " ") || text_starts(line, "---"))
        return FIT_END;
    if (!sentence && !strchr(item, ' '))
        return FIT_ITEM;
    if (shape->gap)
        return shape->bare && shape->spaced && !sentence ? FIT_UNCLEAR : FIT_END;
    if (sentence)
        return shape->bare && of_phrases ? FIT_UNCLEAR : FIT_END;
    return shape->bare ? FIT_ITEM : FIT_UNCLEAR;
}

static void add_line(struct marker_list *list, const char *line, size_t number, bool alone,
                     struct shape *shape)
{
    const char *item = alone ? marker_skip_bullet(line) : line;
    *array_add(list) = (struct list_line){copy_text(item), number, alone};
    *shape = (struct shape){.lines = shape->lines + 1,
                            .bulleted = item > line,
                            .bare = alone && item == line,
                            .open = strchr(",;", line[strlen(line) - 1]) != NULL,
                            .spaced = shape->gap};
}

static int refuse_unclear(const struct marker_list *list, const char *line, size_t number,
                          struct error *err)
{
    auto_free char *shown = text_headline(line, 60);
    error_usage(err, "line %zu of the instructions: \"%s\" may be an item of %s: or an instruction",
                number, shown, list->names[0]);
    return error_fix(err, "open each item with \"- \", or move the line above %s:", list->names[0]);
}

static int read_section(const char *section, size_t first, struct marker_list *list,
                        struct error *err)
{
    struct shape shape = {0};
    size_t number = first;
    for (const char *at = section; *at; at = pasted_next_line(at), number++) {
        auto_free char *written = copy_span(at, strcspn(at, "\n"));
        auto_free char *line = prose_line(written);
        if (!line[strspn(line, "-*+")] && !text_starts(line, "---")) {
            shape.gap = at > section;
            continue;
        }
        enum fit fit = fit_of(line, &shape, list->of_phrases);
        if (fit == FIT_END)
            break;
        if (fit == FIT_UNCLEAR && list->of_phrases)
            return refuse_unclear(list, line, number, err);
        if (list->count == LINES_LIMIT)
            return error_usage(err, "%s: has over %d lines", list->names[0], LINES_LIMIT);
        add_line(list, line, number, at > section, &shape);
    }
    if (shape.lines)
        return 0;
    error_usage(err, "line %zu of the instructions: nothing follows %s:", first, list->names[0]);
    return error_fix(err, "list its items, or remove it");
}

int marker_lists_read(const char *text, struct marker_list *lists, size_t count, struct error *err)
{
    cleanup(founds_free) struct founds founds = {0};
    for (struct marker_list *list = lists; list < lists + count; list++) {
        for (size_t i = 0; i < LENGTH(list->names) && list->names[i]; i++)
            find_markers(text, list, list->names[i], &founds);
    }
    if (founds.count > LINES_LIMIT)
        return error_usage(err, "the instructions have over %d markers", LINES_LIMIT);
    array_each (found, &founds) {
        const char *start = found->marker.rest;
        auto_free char *section = copy_span(start, (size_t)(section_end(found, &founds) - start));
        if (read_section(section, marker_line_number(&found->marker, text), found->list, err) < 0)
            return -1;
    }
    return 0;
}

void marker_list_free(struct marker_list *list)
{
    array_each (line, list)
        free_at(&line->text);
    free_at(&list->items);
    list->count = 0;
}

/* Quotes count only around a whole item. Gives what follows them, or NULL. */
static const char *read_quoted(const char *at, const char *separators, struct list_item *item)
{
    static const char *const quotes[][2] = {{"\"", "\""}, {"'", "'"}, {"`", "`"},
                                            {"“", "”"},   {"‘", "’"}, {"**", "**"}};
    for (size_t i = 0; i < LENGTH(quotes); i++) {
        const char *start = text_starts(at, quotes[i][0]) ? at + strlen(quotes[i][0]) : NULL;
        const char *end = start ? strstr(start, quotes[i][1]) : NULL;
        const char *after = end ? end + strlen(quotes[i][1]) : NULL;
        if (!after || end == start)
            continue;
        const char *next = after + strspn(after, ". ");
        if (*next && !strchr(separators, *after) && !strchr(separators, *next) && *next != ',')
            continue;
        *item = (struct list_item){copy_span(start, (size_t)(end - start)), true};
        return *next == ',' ? next + 1 : after + strspn(after, ".");
    }
    return NULL;
}

/* Up to the next separator that is not within a quotation. An apostrophe opens none. */
static size_t unquoted_length(const char *start, const char *separators)
{
    const char *at = start;
    for (; *at && !strchr(separators, *at); at++) {
        bool opens = at > start && at[-1] == ' ' && (strchr("\"`", *at) || text_starts(at, "“"));
        const char *end = !opens               ? NULL
                          : strchr("\"`", *at) ? strchr(at + 1, *at)
                                               : strstr(at, "”");
        at = end ? end : at;
    }
    return (size_t)(at - start);
}

bool list_item_next(const char **at, const char *separators, struct list_item *item)
{
    list_item_free(item);
    const char *start = *at;
    while (*start && (*start == ' ' || strchr(separators, *start)))
        start++;
    if (start > *at && strncasecmp(start, "and ", strlen("and ")) == 0)
        start += strlen("and ");
    if (!*start)
        return false;
    if ((*at = read_quoted(start, separators, item)))
        return true;
    size_t length = unquoted_length(start, separators);
    *at = start + length;
    while (length && start[length - 1] == ' ')
        length--;
    item->text = copy_span(start, length);
    return true;
}

void list_item_free(struct list_item *item)
{
    free_at(&item->text);
    item->quoted = false;
}
