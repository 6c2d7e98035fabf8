/* Tests that a change removes or switches off, and does not just move, rename or parametrise. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/digest.h"
#include "common/formats/test_cases.h"
#include "common/path.h"
#include "policy/harness/conventions.h"
#include "policy/risk/context.h"

/* In each way of matching. A test that is not matched within so many counts as deleted. */
#define MOST_COMPARISONS 5000000

struct found {
    const struct test_case *test;
    size_t file;    /* its place among the changed paths */
    bool collected; /* its file has a name that a runner looks for */
    bool matched, unchanged;
};

struct side {
    struct test_cases *files; /* one for each changed path */
    size_t file_count;
    struct found *items;
    size_t count;
};

static void side_free(struct side *side)
{
    for (size_t i = 0; i < side->file_count; i++)
        test_cases_free(&side->files[i]);
    free(side->files);
    free(side->items);
}

static void side_read(struct side *side, const struct file_tree *tree,
                      const struct strings *changed, const struct divisions *divisions)
{
    side->files = allocate((side->file_count = changed->count) + 1, sizeof(*side->files));
    for (size_t i = 0; i < changed->count; i++) {
        const char *path = changed->items[i];
        if (!divisions->items[i].tests)
            continue;
        auto_free char *text = files_text(tree, path);
        bool collected = conventions_test_name(path_name(path)) || text_ends(path, ".rs") ||
                         name_among(path, LIST("test/*.js", "*__tests__/*.[jt]s*"));
        test_cases_read(text, &side->files[i]);
        array_each (test, &side->files[i])
            *array_add(side) = (struct found){test, i, .collected = collected};
    }
}

static size_t count_shared(const struct test_case *one, const struct test_case *other)
{
    size_t shared = 0;
    strings_each (word, &one->words)
        shared += strings_has_sorted(&other->words, word);
    return shared;
}

static bool is_moved(const struct found *old, const struct found *new)
{
    return !new->matched &&text_is(old->test->name, new->test->name);
}

static bool is_kept(const struct found *old, const struct found *new)
{
    return old->file == new->file &&is_moved(old, new);
}

/* At least five in six of their words are the same. */
static bool is_renamed(const struct found *old, const struct found *new)
{
    return !new->matched && 12 * count_shared(old->test, new->test) >=
                                5 * (old->test->words.count + new->test->words.count);
}

/* One test may stand for many, if it has their numbers and most of their other words. */
static bool is_parametrised(const struct found *old, const struct found *new)
{
    if (!new->test->parametrised || new->unchanged)
        return false;
    strings_each (word, &old->test->words) {
        if (isdigit((unsigned char)*word) && !strings_has_sorted(&new->test->words, word))
            return false;
    }
    return 4 * count_shared(old->test, new->test) >= 3 * old->test->words.count;
}

/* Each search starts where the last ended, since tests mostly keep their order. */
static void match(struct side *before, struct side *after,
                  bool (*fits)(const struct found *old, const struct found *new))
{
    size_t at = 0, budget = MOST_COMPARISONS;
    array_each (old, before) {
        for (size_t tried = 0; !old->matched && tried < after->count && budget; tried++, budget--) {
            struct found *new = &after->items[at];
            at = (at + 1) % after->count;
            if (new->collected < old->collected || new->test->skips > old->test->skips ||
                !fits(old, new))
                continue;
            old->matched = new->matched = true;
            new->unchanged |=
                fits == is_kept &&count_shared(new->test, old->test) == new->test->words.count;
        }
    }
}

static void add_signs(const struct file_tree *tree, const char *path, struct strings *signs)
{
    auto_buffer struct buffer content = {0};
    strings_adopt(signs, format("name %s", path_name(path)));
    if (tree->read(tree->context, path, &content))
        strings_adopt(signs, format("%s %s", strchrnul(path_name(path), '.'),
                                    digest_bytes(buffer_text(&content), content.length).hex));
}

/* A file in which we see no test may be one, unless its name or its content turns up elsewhere. */
static void find_deleted_files(const struct harness_question *question,
                               const struct divisions *divisions, const struct side *before,
                               struct risk_context *contexts)
{
    auto_strings struct strings added = {0};
    char *const *paths = question->changed->items;
    for (size_t i = 0; i < divisions->count; i++) {
        if (divisions->items[i].tests && !files_mode(&question->base, paths[i]))
            add_signs(&question->change, paths[i], &added);
    }
    strings_sort(&added);
    for (size_t i = 0; i < divisions->count; i++) {
        auto_strings struct strings signs = {0};
        if (!divisions->items[i].tests || divisions->items[i].source || before->files[i].count ||
            files_mode(&question->change, paths[i]) || text_ends(paths[i], "__init__.py"))
            continue;
        add_signs(&question->base, paths[i], &signs);
        contexts[i].test_deleted = true;
        strings_each (sign, &signs)
            contexts[i].test_deleted &= !strings_has_sorted(&added, sign);
    }
}

void find_deleted_tests(const struct harness_question *question, const struct divisions *divisions,
                        struct risk_context *contexts)
{
    cleanup(side_free) struct side before = {0}, after = {0};
    side_read(&before, &question->base, question->changed, divisions);
    side_read(&after, &question->change, question->changed, divisions);
    match(&before, &after, is_kept);
    match(&before, &after, is_moved);
    match(&before, &after, is_renamed);
    match(&before, &after, is_parametrised);
    find_deleted_files(question, divisions, &before, contexts);
    array_each (old, &before)
        contexts[old->file].test_deleted |= !old->matched;
    for (size_t i = 0; i < divisions->count; i++)
        contexts[i].test_deleted |=
            before.files[i].count && after.files[i].skips > before.files[i].skips;
}
