/* Whether a script that the harness names is more of the harness, or the program under test. */
#include <string.h>

#include "common/formats/sections.h"
#include "common/path.h"
#include "policy/harness/survey.h"

#define WORD_GAPS " \t\r\n\"'`()[],;=:|&"
#define MOST_WRAPPERS 3
/* Text that is longer is generated, as a configure script is. */
#define MOST_WORDS 20000

/* clang-format off */
static const char *const test_words[] = {
    "test", "tests", "runtests", "selftest", "harness", "assert", "asserts", "assertions", NULL,
};

static const char *const check_words[] = {
    "check", "checks", "verify", "ci", "lint", "smoke", "e2e", "regress", "regression", "qa", "spec",
    "specs", "suite", "coverage",
    NULL,
};

static const char *const places[] = {
    "scripts", "script", "tools", "ci", ".ci", ".github", "hack", "build-aux", "checks", "qa", NULL,
};

static const char *const runs_tests[] = {
    "pytest", "py.test", "unittest", "tox", "nox", "jest", "vitest", "mocha", "node --test",
    "node:test", "npm test", "npm run test*", "yarn test", "pnpm test", "go test", "cargo test",
    "cargo nextest", "ctest", "meson test", "make test", "make check", "mvn", "mvnw", "gradlew",
    "rspec", "rake test", "phpunit", "bats", "prove", "shunit2", "dotnet test",
    NULL,
};

/* In a shell script, where a program has no use for them. */
static const char *const judges[] = {
    "tests/", "test/", "assert()", "assert ()", "assert_eq*", "assertEq*", "assert_output",
    "expect()", "expect ()", "expect_eq*", "check()", "check ()", "check_eq*", "not ok", "FAIL",
    NULL,
};

/* In any script, these show that it finds tests or serves them. */
static const char *const serves_tests[] = {
    "tests/", "test/", "'test'", "\"test\"", "'tests'", "\"tests\"", "import test*", "from test*",
    "test_", ".test.", "def assert*", "def expect*", "function assert*", "function expect*", "FAIL",
    "not ok",
    NULL,
};
/* clang-format on */

static bool is_shell(const char *path, const char *text)
{
    auto_free char *first = copy_span(text, strcspn(text, "\n"));
    if (text_starts(first, "#!"))
        return text_mentions(first, LIST("sh", "bash", "dash", "zsh", "ksh", "bats"));
    return name_among(path, LIST("*.sh", "*.bash", "*.zsh", "*.bats", "*.inc", "*.env")) ||
           !strchr(path_name(path), '.');
}

static bool is_script(const struct survey *survey, const char *path)
{
    return name_among(path, LIST("*.sh", "*.bash", "*.py", "*.pl", "*.rb", "*.[cm]js", "*.js")) ||
           files_mode(&survey->question->base, path) == MODE_EXECUTABLE;
}

static char *without_comments(const char *text)
{
    struct buffer code = {0};
    for (const char *line = text, *end; *line; line = end + (*end != '\0')) {
        end = strchrnul(line, '\n');
        if (line[strspn(line, " \t")] != '#')
            buffer_format(&code, "%.*s\n", (int)(end - line), line);
    }
    return buffer_take(&code);
}

static void list_words(const char *text, struct strings *words)
{
    for (const char *at = text; *(at += strspn(at, WORD_GAPS)) && words->count < MOST_WORDS;
         at += strcspn(at, WORD_GAPS))
        strings_adopt(words, copy_span(at, strcspn(at, WORD_GAPS)));
    strings_sort(words);
}

/* The other files of the base that a script names. */
static void list_named(const struct survey *survey, const struct origin *origin, const char *code,
                       struct strings *paths)
{
    auto_strings struct strings words = {0};
    list_words(code, &words);
    strings_each (word, &words) {
        auto_free char *path = strpbrk(word, "./") ? survey_find(survey, origin, word) : NULL;
        if (path && !text_is(origin->file, path))
            strings_add_once(paths, path);
    }
}

static bool leads_to_tests(const struct survey *survey, const char *directory, const char *path,
                           int wrappers)
{
    auto_free char *text = files_text(&survey->question->base, path);
    auto_free char *code = without_comments(text);
    if (!is_shell(path, text))
        return false;
    if (text_mentions(code, runs_tests) || text_mentions(code, judges))
        return true;
    auto_strings struct strings named = {0};
    list_named(survey, &(struct origin){path, .directory = directory}, code, &named);
    strings_each (other, &named) {
        if (conventions_judge(survey->question, other) == FOR_TESTS ||
            (wrappers && leads_to_tests(survey, directory, other, wrappers - 1)))
            return true;
    }
    return false;
}

/* Whether it looks as if it ran something else, and compared the result. */
static bool compares(const struct survey *survey, const struct origin *inner, const char *text)
{
    if (!is_shell(inner->file, text))
        return text_mentions(text, LIST("assert*", "FAIL*"));
    auto_free char *code = without_comments(text);
    auto_strings struct strings named = {0};
    list_named(survey, inner, code, &named);
    return (named.count || strstr(code, "./")) &&
           text_mentions(code, LIST("[ ", "test ", "diff", "cmp", "grep"));
}

static bool has_harness_place(const char *path)
{
    auto_free char *top = copy_span(path, strcspn(path, "/"));
    auto_free char *folder = path_parent(path);
    return *folder && (name_among(top, places) || name_among(path_name(folder), places)) &&
           !name_among(top, LIST("src", "lib"));
}

static bool is_harness(const struct survey *survey, const struct origin *origin, const char *path,
                       const char *text, enum use use)
{
    const struct harness_question *question = survey->question;
    const char *name = path_name(path);
    auto_free char *folder = path_parent(path);
    if (use >= USE_DECISIVE || conventions_judge(question, path) != FOR_SOURCE)
        return true;
    if (conventions_document(name) || files_has(&question->base, folder, "__init__.py"))
        return false;
    if ((is_script(survey, path) && name_has_word(name, test_words)) ||
        leads_to_tests(survey, origin->directory, path, MOST_WRAPPERS))
        return true;
    if (use == USE_BARE &&
        compares(survey, &(struct origin){path, .directory = origin->directory}, text))
        return true;
    /* What a test runs is under test, whatever it is called and wherever it is. */
    if (origin->file && conventions_test_name(path_name(origin->file)))
        return false;
    if (use == USE_MENTIONED) {
        auto_free char *beside = path_parent(origin->file ? origin->file : "");
        return has_harness_place(path) && text_is(folder, beside) && is_script(survey, path);
    }
    return name_has_word(name, check_words) ||
           (use >= USE_CALLED && (has_harness_place(path) || text_mentions(text, runs_tests)));
}

/* Whether it is a Python module that has tests of its own beside its code. */
static bool tests_itself(const struct survey *survey, const char *path, const char *text)
{
    auto_sections struct sections file = {0};
    bool code = false, tests = strstr(text, ">>>");
    if (!text_ends(path, ".py") || conventions_judge(survey->question, path) != FOR_SOURCE ||
        name_has_word(path, check_words) || name_has_word(path, test_words) ||
        !sections_read(&file, SECTIONS_PYTHON, text, strlen(text)))
        return false;
    array_each (item, &file.root) {
        bool is_definition = strchr(item->key, ' ');
        tests |= item->chosen && (is_definition || !text_mentions(text, LIST("def main(")));
        code |= !item->chosen && is_definition && !strstr(item->key, " _") &&
                !name_has_word(item->key, LIST("main", "check*", "assert*", "expect*", "run"));
    }
    return code && tests;
}

/* Whether the base's tests import or run it. They may also import the script that runs them. */
static bool is_under_test(struct survey *survey, const struct origin *origin, const char *path,
                          const char *text)
{
    auto_free char *code = without_comments(text);
    if (conventions_judge(survey->question, path) != FOR_SOURCE ||
        strings_has_sorted(survey->question->test_files, path) ||
        name_has_word(path_name(path), test_words) || name_has_word(path_name(path), check_words) ||
        text_mentions(code, runs_tests) || text_mentions(code, serves_tests) ||
        leads_to_tests(survey, origin->directory, path, MOST_WRAPPERS))
        return false;
    return references_have(&readers_tests(&survey->readers)->references, path);
}

void survey_use(struct survey *survey, const struct origin *origin, const char *path, enum use use)
{
    const struct file_tree *base = &survey->question->base;
    auto_strings struct strings links = {0};
    auto_free char *real = files_resolve(base, path, &links);
    auto_free char *text = files_text(base, real ? real : path);
    if (tests_itself(survey, path, text)) {
        strings_add_once(&survey->self_testing, path);
        return;
    }
    if (!is_harness(survey, origin, path, text, use < origin->most ? use : origin->most) ||
        (use != USE_LOADED && is_under_test(survey, origin, path, text)))
        return;
    replace_text(&text, survey_load(survey, path));
    const struct origin inner = {path, origin->directory,
                                 origin->most < USE_BARE ? origin->most : USE_BARE,
                                 origin->depth + 1};
    if (!survey_first_visit(survey, &inner, path))
        return;
    if (is_shell(path, text))
        survey_commands(survey, &inner, text);
    else if (is_script(survey, path) || text_ends(path, ".ts"))
        survey_words(survey, &inner, text, USE_MENTIONED);
    if (text_ends(path, ".py")) {
        auto_free char *folder = path_parent(path);
        strings_add_once(&survey->import_roots, folder);
    }
}

/* The word after each "import" and "from". */
static void list_imports(const char *text, struct strings *modules)
{
    for (const char *const *key = LIST("import ", "from "); *key; key++) {
        for (const char *at = text; (at = strstr(at, *key));) {
            at += strlen(*key);
            strings_adopt(modules, copy_span(at, strcspn(at, WORD_GAPS)));
        }
    }
}

void survey_words(struct survey *survey, const struct origin *origin, const char *text,
                  enum use use)
{
    auto_free char *code = without_comments(text);
    auto_strings struct strings words = {0}, modules = {0};
    list_words(code, &words);
    list_imports(code, &modules);
    strings_sort(&modules);
    strings_each (word, &words) {
        bool imported = *word == '.' || strings_has_sorted(&modules, word);
        auto_free char *path = imported              ? survey_find_module(survey, origin, word)
                               : strpbrk(word, "./") ? survey_find(survey, origin, word)
                                                     : NULL;
        if (path && (is_script(survey, path) || text_ends(path, ".ts")))
            survey_use(survey, origin, path, use);
    }
}
