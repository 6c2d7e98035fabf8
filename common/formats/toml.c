/* Reads TOML into a tree. Numbers, dates and booleans are passed over, not checked. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/formats/tree.h"
#include "common/text.h"
#include "common/utf8.h"

#define DEEPEST 64
#define KEY_BYTES "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_"

struct reader {
    const char *text;
    const char *at;
    void *keys; /* a tsearch tree of them all, as a search of each table would take too long */
    struct error *err;
};

struct known_key {
    uintptr_t table; /* the address of that table's own key, which never moves */
    const char *key;
    size_t index;
};

static int fault(const struct reader *reader, const char *cause)
{
    uint32_t found = 0;
    /* A no-break space or a curly quote looks right on the screen. */
    if (utf8_decode(reader->at, strnlen(reader->at, sizeof(found)), &found) > 1)
        return error_set(reader->err, "%s, at the character U+%04X", cause, found);
    return error_set(reader->err, "%s", cause);
}

static bool accept(struct reader *reader, const char *literal)
{
    reader->at += strspn(reader->at, " \t");
    bool there = text_starts(reader->at, literal);
    reader->at += there ? strlen(literal) : 0;
    return there;
}

static void skip_gap(struct reader *reader)
{
    while (*(reader->at += strspn(reader->at, " \t\r\n")) == '#')
        reader->at += strcspn(reader->at, "\r\n");
}

static const char *accept_quote(struct reader *reader)
{
    static const char *const quotes[] = {"\"\"\"", "'''", "\"", "'", NULL};
    const char *const *quote = quotes;
    while (*quote && !accept(reader, *quote))
        quote++;
    return *quote;
}

/* Reads on from an opening quote. The caller frees the text. */
static char *read_string(struct reader *reader, const char *quote)
{
    size_t length = strlen(quote);
    const char *start = reader->at;
    for (const char *end = start; *end && (length > 1 || *end != '\n'); end++) {
        /* In a multi-line string, quotes just before the last three are part of the text. */
        if (text_starts(end, quote) && (length == 1 || end[length] != *quote)) {
            reader->at = end + length;
            return copy_span(start, (size_t)(end - start));
        }
        end += *quote == '"' && end[0] == '\\' && end[1];
    }
    fault(reader, "a string is not closed");
    return NULL;
}

static char *read_key(struct reader *reader)
{
    const char *quote = accept_quote(reader);
    if (quote)
        return read_string(reader, quote);
    size_t length = strspn(reader->at, KEY_BYTES);
    if (!length) {
        fault(reader, "a key is expected");
        return NULL;
    }
    reader->at += length;
    return copy_span(reader->at - length, length);
}

static struct tree *add_child(const struct reader *reader, struct tree *parent, const char *key)
{
    struct tree *child = array_add(parent);
    child->key = copy_text(key);
    child->at = (size_t)(reader->at - reader->text);
    return child;
}

static int compare_keys(const void *left, const void *right)
{
    const struct known_key *one = left, *other = right;
    if (one->table != other->table)
        return one->table < other->table ? -1 : 1;
    return strcmp(one->key, other->key);
}

/* Adds an empty table if there is no such key, and then sets `added`. */
static struct tree *find_child(struct reader *reader, struct tree *table, const char *key,
                               bool *added)
{
    struct known_key sought = {(uintptr_t)table->key, key, table->count};
    struct known_key **found = tfind(&sought, &reader->keys, compare_keys);
    if (!(*added = !found))
        return &table->items[(*found)->index];
    struct tree *child = add_child(reader, table, key);
    sought.key = child->key;
    must(tsearch(memcpy(allocate(1, sizeof(sought)), &sought, sizeof(sought)), &reader->keys,
                 compare_keys));
    return child;
}

/* Follows a dotted key, making empty tables for what is missing. `added` says if the last was. */
static struct tree *read_path(struct reader *reader, struct tree *tree, int *depth, bool *added)
{
    do {
        if (tree->kind == TREE_LIST && tree->count)
            tree = &tree->items[tree->count - 1];
        if (tree->kind != TREE_TABLE || ++*depth > DEEPEST) {
            fault(reader, *depth > DEEPEST ? "it is nested too deeply" : "a key is defined twice");
            return NULL;
        }
        auto_free char *key = read_key(reader);
        if (!key)
            return NULL;
        tree = find_child(reader, tree, key, added);
    } while (accept(reader, "."));
    return tree;
}

static int read_value(struct reader *reader, struct tree *value, int depth);

static int read_pair(struct reader *reader, struct tree *table, int depth)
{
    bool added;
    struct tree *value = read_path(reader, table, &depth, &added);
    if (!value)
        return -1;
    if (!accept(reader, "="))
        return fault(reader, "\"=\" is expected after a key");
    return added ? read_value(reader, value, depth) : fault(reader, "a key is defined twice");
}

static int read_members(struct reader *reader, struct tree *parent, int depth)
{
    bool list = parent->kind == TREE_LIST;
    const char *closer = list ? "]" : "}";
    if (depth > DEEPEST)
        return fault(reader, "it is nested too deeply");
    do {
        skip_gap(reader);
        if (*reader->at == *closer)
            break;
        if ((list ? read_value(reader, add_child(reader, parent, ""), depth + 1)
                  : read_pair(reader, parent, depth)) < 0)
            return -1;
        skip_gap(reader);
    } while (accept(reader, ","));
    if (accept(reader, closer))
        return 0;
    return fault(reader, list ? "\",\" or \"]\" is expected" : "\",\" or \"}\" is expected");
}

static int read_value(struct reader *reader, struct tree *value, int depth)
{
    if (accept(reader, "{"))
        return read_members(reader, value, depth);
    if (accept(reader, "[")) {
        value->kind = TREE_LIST;
        return read_members(reader, value, depth);
    }
    const char *quote = accept_quote(reader);
    value->at = (size_t)(reader->at - reader->text);
    value->kind = quote ? TREE_STRING : TREE_OTHER;
    if (quote) {
        value->text = read_string(reader, quote);
        value->length = value->text ? strlen(value->text) : 0;
        return value->text ? 0 : -1;
    }
    /* A space may part a date from its time. */
    size_t length = strspn(reader->at, KEY_BYTES "+.: ");
    while (length && reader->at[length - 1] == ' ')
        length--;
    reader->at += value->length = length;
    return length ? 0 : fault(reader, "a value is expected");
}

/* Reads on from the first bracket, and gives the table that follows. */
static struct tree *read_header(struct reader *reader, struct tree *root, int *depth)
{
    bool listed = accept(reader, "["), added;
    *depth = 0;
    struct tree *table = read_path(reader, root, depth, &added);
    if (!table)
        return NULL;
    if (listed && added)
        table->kind = TREE_LIST;
    if (!accept(reader, listed ? "]]" : "]"))
        fault(reader, "a table's header is not closed");
    else if (table->kind != (listed ? TREE_LIST : TREE_TABLE))
        fault(reader, "a key is defined twice");
    else
        return listed ? add_child(reader, table, "") : table;
    return NULL;
}

static int read_document(struct reader *reader, struct tree *root)
{
    struct tree *table = root;
    int depth = 0;
    for (skip_gap(reader); *reader->at; skip_gap(reader)) {
        if (accept(reader, "["))
            table = read_header(reader, root, &depth);
        else if (read_pair(reader, table, depth) < 0)
            return -1;
        if (!table)
            return -1;
        reader->at += strspn(reader->at, " \t");
        if (*reader->at && !strchr("#\r\n", *reader->at))
            return fault(reader, "the line should end here");
    }
    return 0;
}

int tree_from_toml(struct tree *root, const char *text, size_t *fault_at, struct error *err)
{
    struct reader reader = {text, text, .err = err};
    int status = read_document(&reader, root);
    tdestroy(reader.keys, free);
    *fault_at = (size_t)(reader.at - text);
    return status;
}
