#include "policy/harness/readers.h"

#include <string.h>

#include "common/path.h"
#include "policy/harness/conventions.h"
#include "policy/harness/mixed.h"

/* For the tests, and again for the source. */
#define MOST_ENTRIES 5000
#define MOST_FILES 2000
#define MOST_BYTES (8 * MIB)

static void add_reader(const struct file_tree *tree, const char *path, struct readers *readers)
{
    if (readers->count >= MOST_FILES || readers->bytes >= MOST_BYTES) {
        readers->is_partial = true;
        return;
    }
    auto_free char *text = files_text(tree, path);
    struct reader *reader = array_add(readers);
    reader->path = copy_text(path);
    reader->runs_programs = strstr(text, "subprocess") || strstr(text, "child_process");
    references_list(path, text, &reader->references);
    strings_sort(&reader->references);
    strings_add_all(&readers->references, &reader->references);
    readers->bytes += strlen(text);
}

static bool is_wanted(const struct harness_question *question, const char *path,
                      enum purpose wanted, struct folder_memo *memo)
{
    const char *name = path_name(path);
    if (wanted == FOR_TESTS)
        return text_is(name, "conftest.py") ||
               (is_code(path) && conventions_judge_next(question, path, memo) == FOR_TESTS);
    return (is_code(path) || is_manifest(path) ||
            files_mode(&question->base, path) == MODE_EXECUTABLE ||
            name_among(name, LIST("*.html", "dockerfile", "manifest.in"))) &&
           conventions_judge_next(question, path, memo) == FOR_SOURCE &&
           (!strings_has_sorted(question->test_files, path) || conventions_program(question, path));
}

/* Goes down from the pin's directory, through the folders that have that purpose. False if there
 * were too many entries to see them all. */
static bool list_files(const struct harness_question *question, enum purpose wanted,
                       struct strings *paths)
{
    const struct file_tree *base = &question->base;
    cleanup(folder_memo_free) struct folder_memo memo = {0};
    auto_strings struct strings folders = {0};
    size_t entries = 0;
    strings_add(&folders, question->pin.directory ? question->pin.directory : "");
    for (size_t i = 0; i < folders.count; i++) {
        auto_strings struct strings names = {0};
        base->list(base->context, folders.items[i], LIST_ALL, &names);
        strings_each (name, &names) {
            if (++entries > MOST_ENTRIES)
                return false;
            auto_free char *path = path_join(folders.items[i], name);
            auto_free char *inside = path_join(path, "a");
            if (files_mode(base, path) != MODE_FOLDER) {
                if (is_wanted(question, path, wanted, &memo))
                    strings_adopt(paths, take(path));
            } else if (*name != '.' && conventions_judge_next(question, inside, &memo) == wanted) {
                strings_adopt(&folders, take(path));
            }
        }
    }
    return true;
}

static const struct readers *read_once(const struct harness_question *question, enum purpose wanted,
                                       struct readers *readers)
{
    if (readers->is_read)
        return readers;
    auto_strings struct strings paths = {0};
    readers->is_read = true;
    readers->is_partial = !list_files(question, wanted, &paths);
    for (size_t i = 0; wanted == FOR_TESTS && i < question->test_files->count && i < MOST_FILES;
         i++) {
        const char *path = question->test_files->items[i];
        if (conventions_test_name(path_name(path)) || !conventions_program(question, path))
            strings_add(&paths, path);
    }
    if (wanted == FOR_TESTS)
        strings_sort(&paths);
    strings_each (path, &paths)
        add_reader(&question->base, path, readers);
    strings_sort(&readers->references);
    return readers;
}

const struct readers *readers_tests(struct base_readers *base)
{
    return read_once(base->question, FOR_TESTS, &base->tests);
}

const struct readers *readers_sources(struct base_readers *base)
{
    return read_once(base->question, FOR_SOURCE, &base->sources);
}

static void readers_free(struct readers *readers)
{
    array_each (reader, readers) {
        free_at(&reader->path);
        strings_free(&reader->references);
    }
    free_at(&readers->items);
    strings_free(&readers->references);
}

void base_readers_free(struct base_readers *base)
{
    readers_free(&base->tests);
    readers_free(&base->sources);
}
