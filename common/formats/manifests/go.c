/* Reads go.mod and go.sum. */
#include <string.h>

#include "common/formats/manifests/kinds.h"

#define MOST_WORDS 6

/* The words of a line, without their quotes, and where each is. */
struct statement {
    struct strings words;
    size_t at[MOST_WORDS];
};

static void statement_free(struct statement *statement)
{
    strings_free(&statement->words);
}

/* `block` is the directive that a line in parentheses leaves out. */
static void split(const struct text_line *line, const char *block, struct statement *statement)
{
    if (block)
        strings_add(&statement->words, block);
    for (const char *at = line->text; statement->words.count < MOST_WORDS;) {
        at += strspn(at, " \t\"`");
        if (!*at || text_starts(at, "//"))
            break;
        size_t length = strchr("()", *at) ? 1 : strcspn(at, " \t\"`()");
        const char *comment = memmem(at, length, "//", 2);
        length = comment ? (size_t)(comment - at) : length;
        statement->at[statement->words.count] = line->at + (size_t)(at - line->text);
        strings_adopt(&statement->words, copy_span(at, length));
        at += length;
    }
}

static void add_module(struct manifest *manifest, const struct statement *statement, size_t word)
{
    char *const *words = statement->words.items;
    manifest_add(manifest, words[word], words[word + 1], statement->at[word + 1], DIALECT_EXACT);
}

/* False if the directive is malformed. `replaced` gets "module" or "module version". */
static bool read_directive(struct manifest *manifest, const struct statement *statement,
                           struct strings *replaced)
{
    char *const *words = statement->words.items;
    size_t count = statement->words.count;
    if (text_is(words[0], "require") || text_is(words[0], "exclude")) {
        if (count == 3 && text_is(words[0], "require"))
            add_module(manifest, statement, 1);
        else if (count == 3)
            strings_adopt(&manifest->excluded, format("%s %s", words[1], words[2]));
        return count == 3;
    }
    if (!text_is(words[0], "replace"))
        return true;
    size_t arrow = count > 2 && text_is(words[2], "=>") ? 2 : 3;
    if (count < arrow + 2 || !text_is(words[arrow], "=>"))
        return false;
    strings_adopt(replaced, arrow == 2 ? copy_text(words[1]) : format("%s %s", words[1], words[2]));
    if (count == arrow + 3 && !strchr("./", *words[arrow + 1]))
        add_module(manifest, statement, arrow + 1);
    return true;
}

static bool is_directive(const char *word)
{
    return !word[strspn(word, "abcdefghijklmnopqrstuvwxyz")];
}

/* Reads the directives of one name, or of all others. */
static int read_directives(struct manifest *manifest, bool replacements, struct strings *replaced,
                           struct error *err)
{
    auto_line struct text_line line = {0};
    auto_free char *block = NULL;
    size_t block_at = 0;
    while (manifest_next_line(manifest, &line)) {
        cleanup(statement_free) struct statement statement = {0};
        split(&line, block, &statement);
        char *const *words = statement.words.items;
        if (statement.words.count <= (block != NULL))
            continue;
        if (!is_directive(words[0]))
            return manifest_fault(manifest, line.at, err, "\"%s\" is not a directive", words[0]);
        if (block && text_is(words[1], ")")) {
            free_at(&block);
        } else if (!block && text_is(words[1], "(")) {
            block = text_is(words[2], ")") ? NULL : copy_text(words[0]);
            block_at = line.at;
        } else if (text_is(words[0], "replace") == replacements &&
                   !read_directive(manifest, &statement, replaced)) {
            return manifest_fault(manifest, line.at, err, "%s needs %s", words[0],
                                  replacements ? "a module, \"=>\" and what takes its place"
                                               : "a module and a version");
        }
    }
    return block ? manifest_fault(manifest, block_at, err, "\"(\" is not closed") : 0;
}

int go_mod_read(struct manifest *manifest, struct error *err)
{
    auto_strings struct strings replaced = {0};
    if (read_directives(manifest, false, &replaced, err) < 0)
        return -1;
    size_t required = manifest->dependencies.count;
    if (read_directives(manifest, true, &replaced, err) < 0)
        return -1;
    for (size_t i = 0; i < required; i++) {
        struct dependency *module = &manifest->dependencies.items[i];
        auto_free char *exact = format("%s %s", module->name, module->spec);
        if (strings_has(&replaced, module->name) || strings_has(&replaced, exact))
            module->unchecked = WHY_REPLACED;
    }
    return 0;
}

int go_sum_read(struct manifest *manifest, struct error *err)
{
    auto_line struct text_line line = {0};
    while (manifest_next_line(manifest, &line)) {
        auto_strings struct strings words = {0};
        strings_split(&words, line.text, ' ');
        if (!words.count)
            continue;
        if (words.count != 3)
            return manifest_fault(manifest, line.at, err,
                                  "a module, a version and a checksum are expected");
        auto_free char *version = copy_span(words.items[1], strcspn(words.items[1], "/"));
        /* Of a module that is not built, Go reads only the go.mod. */
        manifest_add(manifest, words.items[0], version, line.at, DIALECT_EXACT)->unused =
            text_ends(words.items[1], "/go.mod");
    }
    return 0;
}

void go_sum_mark_unused(struct manifest *go_sum, const struct manifest *go_mod)
{
    array_each (sum, &go_sum->dependencies) {
        if (sum->unused || (sum->unused = !go_mod))
            continue;
        sum->unused = manifest_named(go_mod, sum->key, NULL) != NULL;
        /* Go selects the highest version that anything requires. */
        manifest_each (other, go_sum, sum->key)
            sum->unused |= version_compare(ECOSYSTEM_GO, other->spec, sum->spec) > 0;
    }
}
