/* Weighs the operator's patterns, the conventions, the survey and the tests that were seen. */
#include <string.h>

#include "common/formats/test_cases.h"
#include "common/glob.h"
#include "common/path.h"
#include "policy/harness/mixed.h"
#include "policy/harness/survey.h"
#include "policy/harness/usage.h"
#include "policy/landing.h"
#include "policy/risk_pin.h"

/* How many files are tried as the other name of a Rust module. */
#define MOST_RENAMES 100
/* How long a chain of new files is followed from the source, and how much of it all is read. */
#define MOST_LINKS 8
#define MOST_BYTES (16 * MIB)

struct judgement {
    enum purpose purpose;
    bool by_operator;
    bool by_pin;
    bool by_harness; /* which names it, or a folder above it */
    bool has_inline_tests;
};

static bool is_new(const struct harness_question *question, const char *path)
{
    unsigned mode = files_mode(&question->base, path);
    return !mode || mode == MODE_FOLDER;
}

/* A new file whose name starts as that of a test beside it does, as check_b.py by check_a.py. */
static bool resembles_seen_test(const struct harness_question *question, const char *path)
{
    const char *name = path_name(path), *ending = strrchr(name, '.');
    size_t length = (size_t)(name - path) + strcspn(name, "_-") + 1;
    strings_each (seen, question->test_files) {
        if (ending && length <= strlen(path) && strncmp(seen, path, length) == 0 &&
            text_ends(seen, ending) && !conventions_test_name(path_name(seen)) &&
            !conventions_program(question, seen))
            return true;
    }
    return false;
}

static bool covers(const struct harness_question *question, const struct mark *mark,
                   const char *path)
{
    if (!path_within(path, mark->path) &&
        !(strchr(mark->path, '*') && glob_matches(mark->path, path)))
        return false;
    if (!mark->if_test)
        return true;
    /* A glob that takes every file of a language says nothing about a new one. */
    if (is_new(question, path) && !name_among(path_name(mark->path), LIST("[*]", "[*].[a-z][a-z]")))
        return true;
    auto_free char *text =
        files_text(is_new(question, path) ? &question->change : &question->base, path);
    return conventions_test_text(text) &&
           (is_new(question, path) || !conventions_program(question, path));
}

static bool shadows_module(const struct survey *survey, const char *path)
{
    strings_each (root, &survey->import_roots) {
        auto_free char *sources = path_join(root, "src");
        if (conventions_shadows_module(survey->question, root, true, path) ||
            conventions_shadows_module(survey->question, sources, false, path))
            return true;
    }
    return conventions_shadows_module(survey->question, "", false, path);
}

static struct judgement judge(struct survey *survey, const char *path, struct folder_memo *memo)
{
    const struct harness_question *question = survey->question;
    struct judgement judgement = {.purpose = conventions_judge_next(question, path, memo)};
    enum purpose *purpose = &judgement.purpose;
    array_each (mark, &survey->marks) {
        if (!covers(question, mark, path))
            continue;
        judgement.by_pin |= mark->by_pin && mark->purpose == FOR_HARNESS;
        judgement.by_harness |= !mark->if_test;
        *purpose = *purpose == FOR_SOURCE ? mark->purpose : *purpose;
    }
    strings_each (pattern, question->patterns)
        judgement.by_operator |= landing_pattern_matches(pattern, path);
    if (*purpose != FOR_SOURCE)
        return judgement;
    bool seen = strings_has_sorted(question->test_files, path);
    if (is_new(question, path) && shadows_module(survey, path))
        *purpose = FOR_HARNESS;
    else if (judgement.by_operator || (seen && !conventions_program(question, path)) ||
             (is_new(question, path) ? resembles_seen_test(question, path)
                                     : !seen && usage_serves_tests(&survey->readers, path)))
        *purpose = FOR_TESTS;
    judgement.has_inline_tests =
        text_ends(path, ".rs") ||
        (text_ends(path, ".py") &&
         (seen || survey->runs_doctests || strings_has(&survey->self_testing, path)));
    return judgement;
}

static bool may_join_source(const struct survey *survey, const char *path,
                            const struct judgement *judgement)
{
    return judgement->purpose == FOR_TESTS && !judgement->by_operator && !judgement->by_harness &&
           is_new(survey->question, path) && !shadows_module(survey, path);
}

/* A new file that the changed source imports or names is more of that source. */
static void extend_source(struct survey *survey, struct judgement *judgements)
{
    const struct harness_question *question = survey->question;
    const struct strings *changed = question->changed;
    auto_strings struct strings unread = {0};
    bool has_candidates = false;
    size_t bytes = 0;
    for (size_t i = 0; i < changed->count; i++) {
        has_candidates |= may_join_source(survey, changed->items[i], &judgements[i]);
        if (judgements[i].purpose == FOR_SOURCE)
            strings_add(&unread, changed->items[i]);
    }
    for (int links = 0; has_candidates && unread.count && links < MOST_LINKS; links++) {
        auto_strings struct strings paths = unread, references = {0};
        unread = (struct strings){0};
        strings_each (path, &paths) {
            if (!is_code(path) || bytes >= MOST_BYTES)
                continue;
            auto_free char *text = files_text(&question->change, path);
            references_list(path, text, &references);
            bytes += strlen(text);
        }
        strings_sort(&references);
        for (size_t i = 0; i < changed->count; i++) {
            const char *path = changed->items[i];
            if (references_have(&references, path) &&
                may_join_source(survey, path, &judgements[i]) &&
                usage_could_be_inline(&survey->readers, path)) {
                judgements[i].purpose = FOR_SOURCE;
                strings_add(&unread, path);
            }
        }
    }
}

/* Both sides of a file. The content of one that cannot be read is NULL. */
struct sides {
    struct change change;
    struct buffer old, new;
};

static void sides_free(struct sides *sides)
{
    buffer_free(&sides->old);
    buffer_free(&sides->new);
}

static unsigned load_side(const struct file_tree *tree, const char *path, struct buffer *content,
                          const char **text)
{
    unsigned mode = files_mode(tree, path);
    if (!mode || mode == MODE_FOLDER)
        return 0;
    *text = tree->read(tree->context, path, content) ? buffer_text(content) : NULL;
    return mode;
}

static void list_tests(const struct file_tree *tree, const char *path, struct strings *names)
{
    cleanup(test_cases_free) struct test_cases cases = {0};
    auto_free char *text = files_text(tree, path);
    test_cases_read(text, &cases);
    array_each (test, &cases)
        strings_add(names, test->name);
    strings_sort(names);
}

/* What `tree` calls a file of `other`. A Rust module that was renamed still has most of its tests.
 */
static char *path_in(const struct file_tree *tree, const struct file_tree *other,
                     const struct strings *changed, const char *path)
{
    auto_strings struct strings names = {0};
    size_t tried = 0, most_shared = 0;
    const char *best = path;
    if (text_ends(path, ".rs") && !files_mode(tree, path))
        list_tests(other, path, &names);
    for (size_t i = 0; names.count && i < changed->count && tried < MOST_RENAMES; i++) {
        auto_strings struct strings theirs = {0};
        size_t shared = 0;
        if (!text_ends(changed->items[i], ".rs") || files_mode(other, changed->items[i]) ||
            name_among(changed->items[i], LIST("tests/*", "*/tests/*", "*tests.rs")))
            continue;
        tried++;
        list_tests(tree, changed->items[i], &theirs);
        strings_each (name, &theirs)
            shared += strings_has_sorted(&names, name);
        if (shared > most_shared &&
            2 * shared > (names.count < theirs.count ? names.count : theirs.count)) {
            most_shared = shared;
            best = changed->items[i];
        }
    }
    return copy_text(best);
}

static const struct change *sides_load(struct sides *sides, const struct harness_question *question,
                                       const char *path)
{
    struct change *change = &sides->change;
    auto_free char *old_path = path_in(&question->base, &question->change, question->changed, path);
    auto_free char *new_path = path_in(&question->change, &question->base, question->changed, path);
    change->path = path;
    change->old_mode = load_side(&question->base, old_path, &sides->old, &change->old_content);
    change->new_mode = load_side(&question->change, new_path, &sides->new, &change->new_content);
    change->old_length = sides->old.length;
    change->new_length = sides->new.length;
    return change;
}

static bool divide_mixed(const struct harness_question *question, const char *path,
                         const struct judgement *judgement, const struct compiled *compiled,
                         struct division *division)
{
    cleanup(sides_free) struct sides sides = {0};
    auto_free char *folder = path_parent(path);
    if (judgement->by_operator || judgement->purpose == FOR_TESTS)
        return false;
    if (judgement->purpose == FOR_HARNESS)
        return divide_build_file(sides_load(&sides, question, path), compiled, division);
    if (judgement->has_inline_tests)
        return divide_inline_tests(sides_load(&sides, question, path), division);
    return is_manifest(path) && divide_manifest(sides_load(&sides, question, path),
                                                !files_mode(&question->base, folder), division);
}

static void divide(const struct harness_question *question, const char *path,
                   const struct judgement *judgement, const struct compiled *compiled,
                   struct division *division)
{
    const struct pin *pin = &question->pin;
    if (!divide_mixed(question, path, judgement, compiled, division)) {
        division->source = judgement->purpose == FOR_SOURCE;
        division->tests = judgement->purpose == FOR_TESTS;
        division->harness = judgement->purpose == FOR_HARNESS;
        division->only_adds = is_new(question, path);
        division->old_tests.from = division->new_tests.from =
            division->source ? VERSION_OF_SOURCE : VERSION_OF_TESTS;
    }
    /* Of a module that moved, each tree has the file where its source does. */
    if (division->old_tests.from == VERSION_SPLICED && !files_mode(&question->change, path))
        division->old_tests.from = VERSION_OF_SOURCE;
    if (division->new_tests.from == VERSION_SPLICED && !files_mode(&question->base, path))
        division->new_tests.from = VERSION_OF_SOURCE;
    division->reached =
        (division->harness || division->tests) &&
        (judgement->by_pin ||
         (pin->command &&
          risk_pin_names(pin->command, pin->directory ? pin->directory : "", path)));
}

static void compiled_free(struct compiled *compiled)
{
    strings_free(&compiled->added);
    strings_free(&compiled->removed);
}

void harness_divide(const struct harness_question *question, struct divisions *divisions)
{
    const struct strings *changed = question->changed;
    cleanup(survey_free) struct survey survey;
    cleanup(compiled_free) struct compiled compiled = {0};
    auto_free struct judgement *judgements = allocate(changed->count + 1, sizeof(*judgements));
    cleanup(folder_memo_free) struct folder_memo memo = {0};
    survey_take(&survey, question);
    for (size_t i = 0; i < changed->count; i++)
        judgements[i] = judge(&survey, changed->items[i], &memo);
    extend_source(&survey, judgements);
    for (size_t i = 0; i < changed->count; i++) {
        const char *path = changed->items[i];
        if (judgements[i].purpose == FOR_SOURCE &&
            (is_new(question, path) || !files_mode(&question->change, path)))
            compiled_note(&compiled, path, is_new(question, path));
    }
    strings_sort(&compiled.added);
    strings_sort(&compiled.removed);
    for (size_t i = 0; i < changed->count; i++)
        divide(question, changed->items[i], &judgements[i], &compiled, array_add(divisions));
}

void divisions_free(struct divisions *divisions)
{
    array_each (division, divisions) {
        buffer_free(&division->old_tests.text);
        buffer_free(&division->new_tests.text);
    }
    free_at(&divisions->items);
    divisions->count = 0;
}
