/* Reading a file's sections, and splicing two versions of it. */
#include <stdlib.h>
#include <string.h>

#include "common/formats/sections/readers.h"

static bool (*const readers[])(struct section *root, const char *text) = {
    [SECTIONS_JSON] = sections_read_json, [SECTIONS_TOML] = sections_read_toml,
    [SECTIONS_INI] = sections_read_ini,   [SECTIONS_XML] = sections_read_xml,
    [SECTIONS_RUST] = sections_read_rust, [SECTIONS_PYTHON] = sections_read_python,
};

struct section *section_add(struct section *parent, char *key, size_t start, size_t end)
{
    struct section *child = array_add(parent);
    *child = (struct section){key, start, .open = end, .close = end, .end = end};
    return child;
}

bool span_has(const char *start, const char *end, const char *part)
{
    return memmem(start, (size_t)(end - start), part, strlen(part));
}

bool sections_read(struct sections *file, enum section_format format, const char *text,
                   size_t length)
{
    file->format = format;
    buffer_add(&file->text, text, length);
    if (!length || text[length - 1] != '\n')
        buffer_add_byte(&file->text, '\n');
    file->root.key = copy_text("");
    file->root.close = file->root.end = file->text.length;
    return !memchr(text, '\0', length) && readers[format](&file->root, file->text.data);
}

static void section_free(struct section *section)
{
    array_each (child, section)
        section_free(child);
    free(section->items);
    free(section->key);
    free(section->gist);
    free(section->stand_in);
}

void sections_free(struct sections *file)
{
    section_free(&file->root);
    buffer_free(&file->text);
    *file = (struct sections){0};
}

static void list_chosen(const char *text, const struct section *parent, const char *place,
                        struct strings *chosen)
{
    array_each (child, parent) {
        auto_free char *path = format("%s/%s", place, child->key);
        if (!child->chosen) {
            list_chosen(text, child, path, chosen);
            continue;
        }
        auto_free char *whole = copy_span(text + child->start, child->end - child->start);
        auto_free char *gist = text_trim(child->gist ? child->gist : whole);
        strings_adopt(chosen, format("%s\n%s", path, gist));
    }
}

void sections_list_chosen(const struct sections *file, struct strings *chosen)
{
    list_chosen(file->text.data, &file->root, "", chosen);
    strings_sort(chosen);
}

struct splice {
    const char *kept, *given;
    struct buffer *out;
};

static bool holds_chosen(const struct section *section)
{
    array_each (child, section) {
        if (holds_chosen(child))
            return true;
    }
    return section->chosen;
}

static size_t likeness(const struct section *one, const struct section *other)
{
    size_t score = one->chosen == other->chosen;
    array_each (child, one) {
        array_each (match, other) {
            if (text_is(child->key, match->key)) {
                score += 1 + likeness(child, match);
                break;
            }
        }
    }
    return score;
}

static bool has_unchosen(const struct section *parent, const char *key)
{
    array_each (child, parent) {
        if (!child->chosen && text_is(child->key, key))
            return true;
    }
    return false;
}

/* The index of the child of `kept` that is another version of `sought`, or else their count. */
static size_t find_twin(const struct section *kept, const struct section *const *twins,
                        const struct section *given, const struct section *sought)
{
    size_t best = kept->count;
    for (size_t i = 0; i < kept->count; i++) {
        const struct section *candidate = &kept->items[i];
        if (twins[i] || !text_is(candidate->key, sought->key))
            continue;
        /* One of each kind may share a name, as under cfg(test) and cfg(not(test)). */
        if (sought->chosen && !candidate->chosen && has_unchosen(given, sought->key))
            continue;
        if (best == kept->count ||
            likeness(sought, candidate) > likeness(sought, &kept->items[best]))
            best = i;
    }
    return best;
}

/* What came before may end in a comment. */
static void add_on_fresh_line(struct buffer *out, const char *text, size_t length)
{
    size_t end = out->length;
    while (end && strchr(" \t", out->data[end - 1]))
        end--;
    if (length && end && out->data[end - 1] != '\n' && !strchr("\r\n", *text))
        buffer_add_byte(out, '\n');
    buffer_add(out, text, length);
}

static void add_stand_in(struct buffer *out, const struct section *section)
{
    if (section->stand_in)
        add_on_fresh_line(out, section->stand_in, strlen(section->stand_in));
}

/* Adds a given section if it is chosen, and otherwise no more of it than its chosen ones need. */
static void add_given(const struct splice *splice, const struct section *section)
{
    size_t head = section->chosen ? section->end : section->open;
    add_on_fresh_line(splice->out, splice->given + section->start, head - section->start);
    if (section->chosen)
        return;
    array_each (child, section) {
        if (holds_chosen(child))
            add_given(splice, child);
        else
            add_stand_in(splice->out, child);
    }
    buffer_add(splice->out, splice->given + section->close, section->end - section->close);
}

/* Adds those of the first `count` children that are still owed. */
static void add_owed(const struct splice *splice, const struct section *given, bool *owed,
                     size_t count, bool only_leaders)
{
    for (size_t i = 0; i < count; i++) {
        if (owed[i] && (!only_leaders || given->items[i].leads)) {
            add_given(splice, &given->items[i]);
            owed[i] = false;
        }
    }
}

static void splice_section(const struct splice *splice, const struct section *kept,
                           const struct section *given)
{
    static const struct section nothing;
    auto_free const struct section **twins = allocate(kept->count + 1, sizeof(void *));
    auto_free bool *owed = allocate(given->count + 1, sizeof(bool));
    for (size_t i = 0; i < given->count; i++) {
        if (!holds_chosen(&given->items[i]))
            continue;
        size_t twin = find_twin(kept, twins, given, &given->items[i]);
        twins[twin] = &given->items[i];
        owed[i] = twin == kept->count;
    }
    buffer_add(splice->out, splice->kept + kept->start, kept->open - kept->start);
    add_owed(splice, given, owed, given->count, true);
    size_t at = kept->open;
    for (size_t i = 0; i < kept->count; i++) {
        const struct section *child = &kept->items[i], *twin = twins[i];
        buffer_add(splice->out, splice->kept + at, child->start - at);
        at = child->end;
        if (twin)
            add_owed(splice, given, owed, (size_t)(twin - given->items), false);
        if (twin && (twin->chosen || child->chosen))
            add_given(splice, twin);
        else if (child->chosen)
            add_stand_in(splice->out, child);
        else
            splice_section(splice, child, twin ? twin : &nothing);
    }
    buffer_add(splice->out, splice->kept + at, kept->close - at);
    add_owed(splice, given, owed, given->count, false);
    buffer_add(splice->out, splice->kept + kept->close, kept->end - kept->close);
}

void sections_splice(const struct sections *kept, const struct sections *given, struct buffer *out)
{
    auto_buffer struct buffer text = {0};
    splice_section(&(struct splice){kept->text.data, given->text.data, &text}, &kept->root,
                   &given->root);
    if (kept->format == SECTIONS_JSON)
        json_mend_commas(buffer_text(&text), out);
    else
        buffer_add(out, buffer_text(&text), text.length);
}
