/* What a runner's settings name. They come in many languages, and are all read as keys and words.
 */
#include <string.h>

#include "common/path.h"
#include "policy/harness/survey.h"

#define KEY_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-"
#define VALUE_GAPS " \t\r\n\"'`()[]{},;=:"

/* clang-format off */
/* A runner loads what these name. Other keys name the source, for coverage or as an alias. */
static const char *const hook_keys[] = {
    "setupFiles", "setupFilesAfterEnv", "globalSetup", "globalTeardown", "testEnvironment",
    "environment", "runner", "testRunner", "testSequencer", "testResultsProcessor", "reporter",
    "reporters", "resolver", "snapshotResolver", "snapshotSerializers", "transform", "preset",
    "presets", "plugins", "extends", "require", "file", "loader", "preload", "bootstrap",
    "script-shell", "pytest_plugins", "-p", "-r", "--require", "--import", "--loader",
    NULL,
};

static const char *const pattern_keys[] = {"python_files", "testMatch", "spec", NULL};
/* clang-format on */

void survey_hook(struct survey *survey, const struct origin *origin, const char *word)
{
    auto_free char *path = survey_find_module(survey, origin, word);
    struct origin loader = *origin;
    loader.most = USE_DECISIVE;
    if (path && !text_is(path_name(path), "package.json"))
        survey_use(survey, &loader, path, USE_DECISIVE);
}

/* A value ends with its brackets, or with its line and any that continue it. */
static const char *value_end(const char *at)
{
    for (size_t depth = 0; *at; at++) {
        depth += strchr("([{", *at) != NULL;
        if (strchr(")]}", *at) && (!depth || !--depth))
            break;
        if (!depth && (*at == ',' || (*at == '\n' && !text_starts(at + strspn(at, " \n"), "- "))))
            break;
    }
    return at;
}

static void follow_value(struct survey *survey, const struct origin *origin, const char *key,
                         const char *at, const char *end)
{
    for (; (at += strspn(at, VALUE_GAPS)) < end; at += strcspn(at, VALUE_GAPS)) {
        auto_free char *word = copy_span(at, strcspn(at, VALUE_GAPS));
        if (text_among(key, pattern_keys)) {
            auto_free char *anywhere = format("%s%s", strchr(word, '/') ? "" : "**/", word);
            auto_free char *pattern = survey_place(origin, anywhere);
            if (!text_is(path_name(word), "*.py") && strchr(word, '*'))
                survey_mark(survey, pattern, FOR_TESTS, true);
        } else if (strpbrk(word, "./") || *key == '-' || text_is(key, "pytest_plugins")) {
            survey_hook(survey, origin, word);
        }
        if (*key == '-')
            break;
    }
}

/* Settings that are code import more settings, but may also import the source. */
static void follow_import(struct survey *survey, const struct origin *origin, const char *at)
{
    at += strspn(at, "( \"'");
    auto_free char *word = copy_span(at, strcspn(at, VALUE_GAPS));
    auto_free char *path = *word == '.' ? survey_find_module(survey, origin, word) : NULL;
    if (!path || name_among(path, LIST("src/*", "*/src/*", "lib/*", "*package.json", "*.py")))
        return;
    const struct origin inner = {path, origin->directory, origin->most, origin->depth + 1};
    auto_free char *text = survey_load(survey, path);
    if (survey_first_visit(survey, &inner, path))
        survey_settings(survey, &inner, text);
}

/* The rest of a package.json describes the program, under keys such as "require". */
static bool is_about_program(const struct origin *origin, const char *key)
{
    return origin->file && text_is(path_name(origin->file), "package.json") &&
           text_among(key, LIST("exports", "imports", "scripts", "browser", "contributes"));
}

void survey_settings(struct survey *survey, const struct origin *origin, const char *text)
{
    survey->runs_doctests |= strstr(text, "--doctest") != NULL;
    for (const char *at = text; *(at += strcspn(at, KEY_BYTES));) {
        auto_free char *key = copy_span(at, strspn(at, KEY_BYTES));
        at += strlen(key);
        const char *sign = at + strspn(at, "\"' \t");
        bool has_value = *sign == ':' || *sign == '=' || *key == '-';
        if (has_value && is_about_program(origin, key))
            at = value_end(sign);
        else if (has_value && (text_among(key, hook_keys) || text_among(key, pattern_keys)))
            follow_value(survey, origin, key, sign, value_end(sign + (*sign == ',')));
        else if (text_among(key, LIST("require", "import", "from")))
            follow_import(survey, origin, at);
    }
}
