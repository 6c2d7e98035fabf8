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
    "presets", "plugins", "extends", "require", "preload", "bootstrap", "script-shell", "-p", "-r",
    "--require", "--import", "--loader",
    NULL,
};

/* Python's files also describe the package, under keys such as "file". */
static const char *const python_files[] = {"*.py", "*.ini", "*.cfg", "pyproject.toml", "pytest.toml", NULL};
static const char *const python_keys[] = {"pytest_plugins", "-p", "python_files", NULL};

/* The rest of a package.json describes the program, under keys such as "require". */
static const char *const package_keys[] = {"jest", "mocha", "vitest", "ava", "tap", "babel", NULL};

static const char *const pattern_keys[] = {"python_files", "testMatch", "spec", NULL};
/* clang-format on */

void survey_hook(struct survey *survey, const struct origin *origin, const char *word)
{
    auto_free char *path = survey_find_module(survey, origin, word);
    struct origin loader = *origin;
    loader.most = USE_LOADED;
    if (path && !text_is(path_name(path), "package.json"))
        survey_use(survey, &loader, path, USE_LOADED);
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

/* Moves to the next word. What a plugin is given, in braces, may name the source. */
static const char *next_word(const char *at, bool skips_braces)
{
    while (*at && strchr(VALUE_GAPS, *at))
        at = skips_braces && *at == '{' ? value_end(at) : at + 1;
    return at;
}

static void follow_value(struct survey *survey, const struct origin *origin, const char *key,
                         const char *at, const char *end)
{
    bool skips_braces = !text_is(key, "transform");
    for (; (at = next_word(at, skips_braces)) < end; at += strcspn(at, VALUE_GAPS)) {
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

static bool names_files(const char *name, const char *key)
{
    if (name_among(name, python_files))
        return text_among(key, python_keys);
    return text_among(key, hook_keys) || text_among(key, pattern_keys) ||
           (text_is(key, "file") && name_among(name, LIST(".mocharc*", "package.json")));
}

/* Other programs have an option -p too. */
static bool is_for_other_tool(const char *text, const char *at)
{
    const char *start = memrchr(text, '\n', (size_t)(at - text));
    auto_free char *line = copy_span(start ? start : text, (size_t)(at - (start ? start : text)));
    return text_mentions(line, LIST("mypy", "mkdir", "stubtest"));
}

void survey_settings(struct survey *survey, const struct origin *origin, const char *text)
{
    const char *name = origin->file ? path_name(origin->file) : "";
    const char *runner_end = text_is(name, "package.json") ? text : strchr(text, '\0');
    survey->runs_doctests |= strstr(text, "--doctest") != NULL;
    for (const char *at = text; *(at += strcspn(at, KEY_BYTES));) {
        auto_free char *key = copy_span(at, strspn(at, KEY_BYTES));
        at += strlen(key);
        const char *sign = at + strspn(at, "\"' \t");
        bool has_value = *sign == ':' || *sign == '=' || *key == '-';
        if (at > runner_end)
            runner_end = has_value && text_among(key, package_keys) ? value_end(sign) : runner_end;
        else if (has_value && names_files(name, key) &&
                 !(text_is(key, "-p") && is_for_other_tool(text, at)))
            follow_value(survey, origin, key, sign, value_end(sign + (*sign == ',')));
        else if (text_among(key, LIST("require", "import", "from")))
            follow_import(survey, origin, at);
    }
}
