#include "policy/harness/survey.h"

#include <stdlib.h>
#include <string.h>

#include "common/path.h"
#include "common/places.h"

#define DEEPEST 24
#define MOST_VISITS 5000

/* clang-format off */
static const char *const settings_names[] = {
    "package.json", "jest.config.*", "jest.*.config.*", "vitest.config.*", "vitest.workspace.*",
    "vite.config.*", ".mocharc*", "ava.config.*", "karma.conf.*", "playwright.config.*",
    "babel.config.*", ".babelrc*", "bunfig.toml", ".npmrc", "pytest.ini", ".pytest.ini",
    "pytest.toml", "pyproject.toml", "setup.cfg", "tox.ini", "conftest.py", ".rspec", "phpunit*.xml*",
    NULL,
};

/* These call scripts, in a language that we do not read. */
static const char *const task_names[] = {
    "cmakelists.txt", "meson.build", "justfile", ".justfile", "taskfile.y*ml", "rakefile", "tox.ini",
    "noxfile.py", "makefile.am", "makefile.in", "build.gradle*", "BUILD", "BUILD.bazel",
    NULL,
};
/* clang-format on */

void survey_mark(struct survey *survey, const char *path, enum purpose purpose, bool if_test)
{
    if (!path || !*path)
        return;
    array_each (mark, &survey->marks) {
        if (text_is(mark->path, path) && mark->if_test == if_test)
            return;
    }
    *array_add(&survey->marks) = (struct mark){copy_text(path), purpose, survey->by_pin, if_test};
}

char *survey_load(struct survey *survey, const char *path)
{
    const struct file_tree *base = &survey->question->base;
    auto_strings struct strings links = {0};
    auto_free char *real = files_resolve(base, path, &links);
    survey_mark(survey, path, FOR_HARNESS, false);
    strings_each (link, &links)
        survey_mark(survey, link, FOR_HARNESS, false);
    if (!real || files_mode(base, real) == MODE_FOLDER)
        return copy_text("");
    survey_mark(survey, real, FOR_HARNESS, false);
    char *text = files_text(base, real);
    survey->runs_doctests |= strstr(text, "doctest") != NULL;
    return text;
}

bool survey_first_visit(struct survey *survey, const struct origin *origin, const char *what)
{
    auto_free char *visit = format("%d %s\n%s", origin->most, origin->directory, what);
    if (origin->depth > DEEPEST || survey->followed.count >= MOST_VISITS ||
        strings_has(&survey->followed, visit))
        return false;
    strings_adopt(&survey->followed, take(visit));
    return true;
}

/* What follows a start that only a run could tell, as in "$(dirname "$0")/a" and "<rootDir>/a". */
static const char *known_end(const char *word)
{
    const char *end = word;
    for (const char *at = word; (at = strpbrk(at, "}>")); at++)
        end = at[1] == '/' ? at + 2 : at + 1;
    return end;
}

char *survey_place(const struct origin *origin, const char *word)
{
    const char *rest = path_within(word, JOB_WORKSPACE);
    return rest ? files_join("", rest) : files_join(origin->directory, known_end(word));
}

static bool leads_to_file(const struct file_tree *tree, const char *path)
{
    auto_strings struct strings links = {0};
    auto_free char *real = path ? files_resolve(tree, path, &links) : NULL;
    return real && mode_is_file(files_mode(tree, real));
}

char *survey_find(const struct survey *survey, const struct origin *origin, const char *word)
{
    auto_free char *beside = path_parent(origin->file ? origin->file : "");
    const char *end = known_end(word);
    char *found = NULL;
    char *candidates[] = {survey_place(origin, word), origin->file ? files_join(beside, end) : NULL,
                          origin->file || end != word ? files_join("", end) : NULL};
    for (size_t i = 0; i < LENGTH(candidates); i++) {
        if (!found && leads_to_file(&survey->question->base, candidates[i]))
            found = candidates[i];
        else
            free(candidates[i]);
    }
    return found;
}

char *survey_find_module(const struct survey *survey, const struct origin *origin, const char *word)
{
    char *found = NULL;
    for (const char *const *end = LIST("", ".js", ".ts", ".cjs", ".mjs", ".rb", "/index.js");
         *end && !found; end++) {
        auto_free char *name = format("%s%s", word, *end);
        found = survey_find(survey, origin, name);
    }
    auto_free char *module = copy_text(word);
    for (char *dot = module; (dot = strchr(dot, '.'));)
        *dot = '/';
    for (const char *const *end = LIST(".py", "/__main__.py", "/__init__.py"); *end && !found;
         end++) {
        auto_free char *name = format("src/%s%s", module, *end);
        if (!(found = survey_find(survey, origin, name + strlen("src/"))))
            found = survey_find(survey, origin, name);
    }
    return found;
}

/* A link called Makefile or tests makes the same of what it leads to. */
static void follow_links(struct survey *survey, const char *folder)
{
    const struct harness_question *question = survey->question;
    auto_strings struct strings names = {0};
    auto_free char *plain = path_join(folder, "a");
    question->base.list(question->base.context, folder, LIST_LINKS, &names);
    if (!names.count || conventions_judge(question, plain) != FOR_SOURCE)
        return;
    strings_each (name, &names) {
        auto_strings struct strings links = {0};
        auto_free char *path = path_join(folder, name);
        auto_free char *real = files_resolve(&question->base, path, &links);
        enum purpose purpose = conventions_judge(question, path);
        if (purpose != FOR_SOURCE)
            survey_mark(survey, real, purpose, false);
    }
}

static void survey_folder(struct survey *survey, const char *folder)
{
    const struct file_tree *base = &survey->question->base;
    auto_strings struct strings names = {0};
    base->list(base->context, folder, LIST_ALL, &names);
    strings_each (name, &names) {
        bool is_settings = name_among(name, settings_names), is_task = name_among(name, task_names);
        if (!is_settings && !is_task)
            continue;
        auto_free char *path = path_join(folder, name);
        auto_free char *text = files_text(base, path);
        const struct origin origin = {path, folder, USE_CALLED, 0};
        if (is_settings)
            survey_settings(survey, &origin, text);
        if (is_task)
            survey_words(survey, &origin, text, USE_CALLED);
    }
    /* The pin may get here in a way that we do not see, as through a package's workspaces. */
    struct origin origin = {.directory = folder, .most = USE_CALLED};
    if (strings_has(&names, "Makefile"))
        survey_make(survey, &origin, (char *[]){"test", "check", NULL});
    origin.most = survey->pin_runs_scripts ? USE_BARE : USE_CALLED;
    if (strings_has(&names, "package.json"))
        survey_npm(survey, &origin, (char *[]){"test", NULL});
    follow_links(survey, folder);
}

static void add_folders_above(struct strings *folders, const char *path, const char *previous)
{
    for (const char *end = path; (end = strchr(end, '/')); end++) {
        if (strncmp(path, previous, (size_t)(end - path) + 1) != 0)
            strings_adopt(folders, copy_span(path, (size_t)(end - path)));
    }
}

/* Settings govern what lies beneath them, so the rest of the tree need not be read. */
static void list_folders(const struct harness_question *question, const char *start,
                         struct strings *folders)
{
    const char *previous = "";
    strings_add(folders, "");
    for (const char *const *name = LIST("test/", "tests/"); *name; name++) {
        auto_free char *path = path_join(start, *name);
        add_folders_above(folders, path, "");
    }
    strings_each (path, question->changed) {
        add_folders_above(folders, path, previous);
        previous = path;
    }
    strings_sort(folders);
}

void survey_take(struct survey *survey, const struct harness_question *question)
{
    const struct pin *pin = &question->pin;
    const char *start = pin->directory ? pin->directory : "";
    *survey = (struct survey){question, .readers = {.question = question}, .by_pin = true};
    strings_add(&survey->import_roots, start);
    if (pin->command) {
        survey->runs_doctests = strstr(pin->command, "doctest");
        survey_commands(survey, &(struct origin){.directory = start, .most = USE_DECISIVE},
                        pin->command);
    }
    survey->by_pin = false;
    auto_strings struct strings folders = {0};
    list_folders(question, start, &folders);
    strings_each (folder, &folders)
        survey_folder(survey, folder);
}

void survey_free(struct survey *survey)
{
    array_each (mark, &survey->marks)
        free(mark->path);
    free(survey->marks.items);
    strings_free(&survey->import_roots);
    strings_free(&survey->self_testing);
    strings_free(&survey->followed);
    base_readers_free(&survey->readers);
}
