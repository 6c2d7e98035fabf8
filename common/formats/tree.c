#include "common/formats/tree.h"

#include <stdlib.h>
#include <string.h>

#include "common/json.h"

struct scanner {
    const char *text;
    const char *at;
};

/* The text is valid JSON, so its strings come in the order of the tree's keys and values. */
static size_t next_string(struct scanner *scanner, size_t *length)
{
    const char *start = strchrnul(scanner->at, '"') + 1, *end = start;
    while (*end != '"')
        end += *end == '\\' ? 2 : 1;
    scanner->at = end + 1;
    *length = (size_t)(end - start);
    return (size_t)(start - scanner->text);
}

static void convert(struct tree *tree, const cJSON *value, struct scanner *scanner)
{
    size_t length;
    tree->key = copy_text(value->string ? value->string : "");
    if (value->string)
        tree->at = next_string(scanner, &length);
    if (cJSON_IsString(value)) {
        tree->kind = TREE_STRING;
        tree->at = next_string(scanner, &length);
        tree->length = length;
        tree->text = copy_span(scanner->text + tree->at, length);
        return;
    }
    tree->kind = cJSON_IsObject(value) ? TREE_TABLE : cJSON_IsArray(value) ? TREE_LIST : TREE_OTHER;
    json_each (member, value)
        convert(array_add(tree), member, scanner);
}

int tree_from_json(struct tree *root, const char *text, size_t length, struct error *err)
{
    /* npm allows them, and people write comments as repeats of the key "//". */
    auto_json cJSON *json = json_parse_with_repeats(text, length, JSON_LOSSY, err);
    if (!json)
        return -1;
    convert(root, json, &(struct scanner){text, text});
    return 0;
}

void tree_free(struct tree *tree)
{
    array_each (child, tree)
        tree_free(child);
    free(tree->items);
    free(tree->key);
    free(tree->text);
    *tree = (struct tree){0};
}

struct tree *tree_get(const struct tree *table, const char *key)
{
    if (!table || table->kind != TREE_TABLE)
        return NULL;
    array_each (child, table) {
        if (text_is(child->key, key))
            return child;
    }
    return NULL;
}

const char *tree_text(const struct tree *table, const char *key)
{
    const struct tree *child = tree_get(table, key);
    return child ? child->text : NULL;
}
