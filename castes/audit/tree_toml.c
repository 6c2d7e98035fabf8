/* Reads TOML into a tree. Numbers, dates and booleans are passed over, not checked. */
#include <string.h>

#include "castes/audit/tree.h"
#include "common/utf8.h"

#define DEEPEST 64
#define KEY_BYTES "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_"

struct reader {
    const struct manifest *manifest;
    const char *text;
    const char *at;
    struct error *err;
};

static int fault(const struct reader *reader, const char *cause)
{
    size_t at = (size_t)(reader->at - reader->text);
    uint32_t found = 0;
    /* A no-break space or a curly quote looks right on the screen. */
    if (utf8_decode(reader->at, reader->manifest->text.length - at, &found) > 1)
        manifest_fault(reader->manifest, at, reader->err, "%s, at the character U+%04X", cause,
                       found);
    else
        manifest_fault(reader->manifest, at, reader->err, "%s", cause);
    return -1;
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

/* Follows a dotted key, making empty tables for what is missing. `made` says if the last was. */
static struct tree *read_path(struct reader *reader, struct tree *tree, int *depth, bool *made)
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
        struct tree *child = tree_get(tree, key);
        *made = !child;
        tree = child ? child : add_child(reader, tree, key);
    } while (accept(reader, "."));
    return tree;
}

static int read_value(struct reader *reader, struct tree *value, int depth);

static int read_pair(struct reader *reader, struct tree *table, int depth)
{
    bool made;
    struct tree *value = read_path(reader, table, &depth, &made);
    if (!value)
        return -1;
    if (!accept(reader, "="))
        return fault(reader, "\"=\" is expected after a key");
    return made ? read_value(reader, value, depth) : fault(reader, "a key is defined twice");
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
    if (quote)
        return (value->text = read_string(reader, quote)) ? 0 : -1;
    size_t length = strspn(reader->at, KEY_BYTES "+.: ");
    reader->at += length;
    return length ? 0 : fault(reader, "a value is expected");
}

/* Reads on from the first bracket, and gives the table that follows. */
static struct tree *read_header(struct reader *reader, struct tree *root, int *depth)
{
    bool listed = accept(reader, "["), made;
    *depth = 0;
    struct tree *table = read_path(reader, root, depth, &made);
    if (!table)
        return NULL;
    if (listed && made)
        table->kind = TREE_LIST;
    if (!accept(reader, listed ? "]]" : "]"))
        fault(reader, "a table's header is not closed");
    else if (table->kind != (listed ? TREE_LIST : TREE_TABLE))
        fault(reader, "a key is defined twice");
    else
        return listed ? add_child(reader, table, "") : table;
    return NULL;
}

int tree_from_toml(struct tree *root, const struct manifest *manifest, struct error *err)
{
    const char *text = buffer_text(&manifest->text);
    struct reader reader = {manifest, text, text, err};
    struct tree *table = root;
    int depth = 0;
    for (skip_gap(&reader); *reader.at; skip_gap(&reader)) {
        if (accept(&reader, "["))
            table = read_header(&reader, root, &depth);
        else if (read_pair(&reader, table, depth) < 0)
            return -1;
        if (!table)
            return -1;
        reader.at += strspn(reader.at, " \t");
        if (*reader.at && !strchr("#\r\n", *reader.at))
            return fault(&reader, "the line should end here");
    }
    return 0;
}
