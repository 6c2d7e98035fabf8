#include "policy/harness/conventions.h"

#include <string.h>

#include "common/formats/sections.h"
#include "common/path.h"

/* How far a folder with a doubtful name is searched for a test. */
#define MOST_FOLDERS_SEARCHED 50

/* clang-format off */
static const char *const test_folders[] = {
    "tests", "__tests__", "__test__", "__snapshots__", "__image_snapshots__", "__mocks__",
    "__fixtures__", "testdata", "test[-_]data", "test[-_]util*", "test[-_]helper*", "test[-_]support",
    "test[-_]fixtures", "test[-_]files", "test[-_]cases", "test[-_]suite", "test[-_]resources",
    "test[-_]assets", "test-d", "testsuite", "testsuites", "testcases", "testfiles", "testfixtures",
    "testutil", "testutils", "testhelper", "testhelpers", "testlib", "unittests", "*[-_.]tests",
    "*[a-z]Tests", "*.Test", "cypress", "e2e", "step_definitions", "proptest-regressions",
    NULL,
};

/* These are also names for a part of a program. */
static const char *const doubtful_folders[] = {
    "testing", "spec", "specs", "t", "xt", "unittest", "regress", "regression", "checks", "it", "qa",
    "acceptance", "*[a-z]Test", "test[-_]*", "*[-_]test",
    NULL,
};

/* These serve tests at the top of a project, or beside one. */
static const char *const fixture_folders[] = {
    "fixtures", "fixture", "golden", "goldens", "snapshots", "expected", "cassettes", "baselines",
    "mocks",
    NULL,
};

static const char *const test_names[] = {
    "test_*.py", "*_test.*", "*_tests.*", "tests.*", "*_unittest.c*", "*.test.*", "*.test-d.ts",
    "*.tests.*", "*[._-]spec.[cm][jt]s", "*[._-]spec.[jt]s", "*[._-]spec.[jt]sx", "*.cy.[jt]s*",
    "*_spec.rb", "*_spec.lua", "*_spec.sh", "*_spec.cr", "*_SUITE.erl", "*Test.java",
    "*Test.kt", "*Test.scala", "*Test.groovy", "*Test.php", "*Test.swift", "*Test.c*", "*Test.[hf]s",
    "*Tests.*", "*TestCase.*", "*Spec.scala", "*Spec.groovy", "*Spec.hs", "*Spec.kt",
    "*Spec.js", "*IT.java", "Test[A-Z]*.java", "*.bats", "*.t", "*.feature", "*.phpt", "*.test",
    "*.tftest.hcl", "test.*", "test[-_]*", "*-test.*", "test[0-9]*", "tst_*",
    NULL,
};

/* A program may have a command or a module of such a name. */
static const char *const doubtful_names[] = {"test.*", "test[-_]*", "*-test.*", "*_test.py", NULL};

static const char *const fixture_names[] = {
    "*.snap", "*.snap.new", "*.snapshot", "*.ambr", "*.golden", "*.golden.*", "*.expected",
    "*.approved.*", "*.verified.*", "*[._-]expected.txt", "*[._-]expected.json", "expected",
    "expected*.txt", "expected*.out", "expected*.json", "expected*.csv", "golden*.txt",
    "golden*.json", "*.fixture.*", "*.fixtures.*", "testutil.*", "testutils.*", "testhelper*.*",
    "testlib.*",
    NULL,
};

static const char *const harness_names[] = {
    "makefile", "gnumakefile", "bsdmakefile", "Makefile.*", "GNUmakefile.*", "*.mk", "*.mak",
    "*.make", "configure", "configure.ac", "cmakelists.txt", "*.cmake", "cmake*presets.json",
    "meson.build", "meson.options", "meson_options.txt", "build.ninja", "justfile", ".justfile",
    "*.just", "taskfile.y*ml", "rakefile", "rakefile.rb", "*.rake", "magefile.go", "*.gradle",
    "*.gradle.kts", "gradle.properties", "gradlew", "gradle-wrapper.*", "mvnw", "build.xml", "*.sbt",
    "BUILD", "*.bazel", "*.bzl", ".bazelrc", "build.zig", "go.work", "directory.build.*",

    "conftest.py", "conftest.*.pyc", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml",
    "tox.toml", "noxfile.py", "hatch.toml", ".coveragerc", "nose2.cfg", "unittest.cfg",
    "sitecustomize.*", "usercustomize.*", "pyvenv.cfg",

    "jest.config.*", "jest.*.config.*", "jest[.-]setup*", "jest-preset.*", "vitest.*.*",
    "vite.config.*", ".mocharc*", "mocha.opts", "karma.conf.*", "ava.config.*", "jasmine.json",
    "playwright.config.*", "cypress.config.*", "setuptests.*", ".babelrc*", "babel.config.*",
    ".swcrc", ".c8rc*", ".nycrc*", "nyc.config.*", ".taprc", "tsconfig*.json", "node.config.json",
    ".npmrc", ".yarnrc", ".yarnrc.yml", ".pnpmfile.cjs", "bunfig.toml", "turbo.json", "nx.json",
    ".env.test*",

    ".rspec", "spec_helper.rb", "rails_helper.rb", ".simplecov", "phpunit*.xml*", "testng.xml",
    "junit-platform.properties", "*.runsettings", "nextest.toml", ".proverc", ".shellspec", ".busted",
    "runtests*", "run[-_]tests*", "run[-_]test.*",

    /* A pin may run these checkers too. */
    ".eslintrc*", "eslint.config.*", ".eslintignore", "biome.json*", ".prettierignore", ".flake8",
    "ruff.toml", ".ruff.toml", "mypy.ini", ".mypy.ini", "pyrightconfig.json", ".pylintrc", "pylintrc",
    ".golangci.*", "clippy.toml", ".clippy.toml", ".rubocop.yml", ".shellcheckrc", ".clang-tidy",
    NULL,
};

/* All that is in these. */
static const char *const harness_folders[] = {
    "node_modules", ".venv", ".tox", ".nox", ".mvn", ".cargo", "buildsrc", "*.dist-info",
    "sitecustomize", "usercustomize",
    NULL,
};

static const char *const harness_paths[] = {
    "*.egg-info/entry_points.txt", "*.yarn/releases/*", "*.yarn/plugins/*",
    "*vendor/github.com/stretchr/testify/*", "*vendor/github.com/onsi/*", "*vendor/gotest.tools/*",
    "*vendor/github.com/google/go-cmp/*", "*/org.junit.*",
    NULL,
};

static const char *const project_marks[] = {
    "package.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod", "pom.xml", "build.gradle",
    "build.gradle.kts", "Gemfile", "composer.json", "mix.exs",
    NULL,
};

static const char *const runner_modules[] = {
    "pytest", "_pytest", "pytest_*", "py", "pluggy", "iniconfig", "unittest", "doctest", "nose",
    "nose2", "coverage", "tox", "nox", "hypothesis", "mock", "xdist", "execnet", "exceptiongroup",
    "tomli", "pygments", "packaging", "mypy", "ruff", "flake8", "pylint", "pip",
    NULL,
};

/* The standard modules that those import as they start. */
static const char *const standard_modules[] = {
    "__future__", "argparse", "ast", "asyncio", "base64", "bdb", "bisect", "bz2", "calendar", "cmd",
    "code", "codeop", "collections", "compileall", "concurrent", "configparser", "contextlib",
    "contextvars", "copy", "copyreg", "csv", "dataclasses", "datetime", "decimal", "difflib", "dis",
    "email", "encodings", "enum", "fnmatch", "fractions", "functools", "getpass", "gettext", "glob",
    "hashlib", "heapq", "importlib", "inspect", "ipaddress", "json", "keyword", "linecache", "locale",
    "logging", "lzma", "numbers", "opcode", "operator", "pathlib", "pdb", "pickle", "pkgutil",
    "platform", "pprint", "py_compile", "queue", "quopri", "random", "re", "readline", "reprlib",
    "runpy", "selectors", "shlex", "shutil", "signal", "socket", "string", "struct", "subprocess",
    "sysconfig", "tempfile", "textwrap", "threading", "token", "tokenize", "tomllib", "traceback",
    "types", "typing", "typing_extensions", "urllib", "uuid", "warnings", "weakref", "xml", "zipfile",
    NULL,
};
/* clang-format on */

/* Only what the base lacks is judged by the change. */
static const struct file_tree *witness(const struct harness_question *question, const char *path)
{
    return files_mode(&question->base, path) ? &question->base : &question->change;
}

static bool lies_in(const char *path, const char *folder)
{
    auto_free char *inner = format("/%s/", folder);
    return text_starts(path, inner + 1) || strstr(path, inner);
}

bool conventions_document(const char *name)
{
    return name_among(name, LIST("*.md", "*.mdx", "*.rst", "*.adoc", "*.[1-8]"));
}

bool conventions_test_name(const char *name)
{
    return name_among(name, test_names) && !conventions_document(name) &&
           !name_among(name, LIST("*requirements*.txt", "*requirements*.in", "*.bak", "*.orig",
                                  "*.disabled", "*.skip"));
}

bool conventions_test_text(const char *text)
{
    return text_mentions(text, LIST("assert*", "expect(", "def test*", "TestCase", "pytest",
                                    "\"testing\"", "describe(", "it(", "test(", "node:test", "mock",
                                    "fixture*", "jest", "vitest", "testing-library", "FAIL*"));
}

bool conventions_program(const struct harness_question *question, const char *path)
{
    auto_free char *text = files_text(&question->base, path);
    if (name_among(path, LIST("*.[jt]s", "*.[jt]sx", "*.[cm][jt]s")))
        return text_mentions(text, LIST("import.meta.vitest", "module.exports", "export function"));
    if (!text_ends(path, ".py"))
        return name_among(path, LIST("*.rs", "*.go", "*.zig", "*.d", "*.ex"));
    auto_sections struct sections file = {0};
    bool defines_tests = false;
    sections_read(&file, SECTIONS_PYTHON, text, strlen(text));
    array_each (item, &file.root) {
        bool is_definition = strchr(item->key, ' ');
        defines_tests |= item->chosen && is_definition;
        if (is_definition && !item->chosen && !strstr(item->key, " _") &&
            !name_has_word(item->key, LIST("check*", "assert*", "expect*", "set*up*", "teardown*")))
            return true;
    }
    return !defines_tests && strstr(text, ">>>");
}

static bool holds_a_test(const struct harness_question *question, const char *top)
{
    const struct file_tree *tree = witness(question, top);
    auto_strings struct strings folders = {0};
    strings_add(&folders, top);
    for (size_t i = 0; i < folders.count; i++) {
        auto_strings struct strings names = {0};
        tree->list(tree->context, folders.items[i], LIST_ALL, &names);
        strings_each (name, &names) {
            auto_free char *path = path_join(folders.items[i], name);
            if (conventions_test_name(name) || text_is(name, "conftest.py"))
                return true;
            /* A library's own tests do not make it one. */
            if (folders.count < MOST_FOLDERS_SEARCHED && !name_among(name, test_folders) &&
                files_mode(tree, path) == MODE_FOLDER)
                strings_adopt(&folders, take(path));
        }
    }
    return false;
}

static bool was_seen_in(const struct harness_question *question, const char *folder)
{
    strings_each (path, question->test_files) {
        if (path_within(path, folder) && !name_among(path, LIST("*.rs", "*.py", "*.go")))
            return true;
    }
    return false;
}

static bool is_project(const struct harness_question *question, const char *folder)
{
    for (const char *const *mark = project_marks; *mark; mark++) {
        if (files_has(&question->base, folder, *mark))
            return true;
    }
    return !*folder || text_is(question->pin.directory, folder);
}

static bool lists(const struct file_tree *tree, const char *folder, const char *const *patterns)
{
    auto_strings struct strings names = {0};
    tree->list(tree->context, folder, LIST_ALL, &names);
    strings_each (name, &names) {
        if (name_among(name, patterns))
            return true;
    }
    return false;
}

static bool is_test_folder(const struct harness_question *question, const char *folder)
{
    const char *name = path_name(folder);
    auto_free char *parent = path_parent(folder);
    const struct file_tree *base = &question->base;
    if (name_among(name, LIST("test"))) {
        bool in_package = files_has(base, parent, "__init__.py") &&
                          files_has(witness(question, folder), folder, "__init__.py");
        bool is_command = name_among(path_name(parent), LIST("cmd", "commands", "pages", "routes"));
        return !(in_package || is_command) || holds_a_test(question, folder);
    }
    if (name_among(name, test_folders))
        return !is_project(question, folder) || !files_has(base, folder, "src") ||
               name_among(name, LIST("*tests", "e2e", "testdata"));
    if (name_among(name, fixture_folders))
        return is_project(question, parent) ||
               (!lists(witness(question, folder), folder, LIST("*.py", "*.go", "*.rs")) &&
                lists(base, parent, test_names));
    if (name_among(name, LIST("features")))
        return lists(witness(question, folder), folder, LIST("*.feature"));
    if (!name_among(name, doubtful_folders))
        return false;
    /* Gradle's source sets; and Go keeps tests beside the code of any package. */
    if (text_is(path_name(parent), "src") && text_ends(name, "Test"))
        return true;
    return is_project(question, parent) && !lists(base, folder, LIST("*.go")) &&
           (holds_a_test(question, folder) || was_seen_in(question, folder));
}

static bool is_among_tests(const struct harness_question *question, const char *folder,
                           struct folder_memo *memo)
{
    for (const char *end = folder; *end;) {
        end = strchrnul(end + 1, '/');
        auto_free char *start = copy_span(folder, (size_t)(end - folder));
        auto_free char *parent = path_parent(start);
        /* From here on, folders are the names of Java's packages. */
        if (name_among(parent, LIST("src/main", "*/src/main")) &&
            name_among(path_name(start), LIST("java", "kotlin", "scala", "groovy", "resources")))
            return false;
        if (memo->plain && path_within(memo->plain, start))
            continue;
        bool has_tests = text_is(memo->tests, start) || is_test_folder(question, start);
        replace_text(has_tests ? &memo->tests : &memo->plain, take(start));
        if (has_tests)
            return true;
    }
    return false;
}

void folder_memo_free(struct folder_memo *memo)
{
    free_at(&memo->plain);
    free_at(&memo->tests);
}

static bool declares_for_tests(const struct file_tree *tree, const char *path, const char *key)
{
    auto_free char *text = files_text(tree, path);
    auto_sections struct sections file = {0};
    if (!strstr(text, key) || !sections_read(&file, SECTIONS_RUST, text, strlen(text)))
        return false;
    array_each (item, &file.root) {
        if (item->chosen && text_is(item->key, key))
            return true;
    }
    return false;
}

/* Whether a Rust file, or a module above it, is declared under #[cfg(test)]. */
static bool is_test_module(const struct harness_question *question, const char *path)
{
    auto_free char *module = copy_span(path, strlen(path) - strlen(".rs"));
    const struct file_tree *tree = witness(question, path);
    while (*module && !text_is(path_name(module), "src")) {
        auto_free char *key = format("mod %s", path_name(module));
        replace_text(&module, path_parent(module));
        for (const char *const *end = LIST("/mod.rs", "/lib.rs", "/main.rs", ".rs"); *end; end++) {
            auto_free char *parent = format("%s%s", module, *end + (!*module && **end == '/'));
            if (declares_for_tests(tree, parent, key))
                return true;
        }
    }
    return false;
}

/* A program of tests in C has a name such as check.c, as may a part of any program. */
static bool is_check_program(const struct harness_question *question, const char *path)
{
    const char *name = path_name(path);
    if (!name_among(name, LIST("*.c", "*.cc", "*.cpp")) ||
        !name_has_word(name, LIST("check", "checks", "selftest", "verify", "unit")))
        return false;
    auto_free char *text = files_text(witness(question, path), path);
    return text_mentions(text, LIST("main(")) && conventions_test_text(text);
}

static bool is_test_file(const struct harness_question *question, const char *path)
{
    const char *name = path_name(path);
    if (text_ends(name, ".rs"))
        return is_test_module(question, path) || name_among(name, LIST("tests.rs", "*_tests.rs"));
    if (text_ends(name, "_test.go") || name_among(name, fixture_names))
        return true;
    if (!conventions_test_name(name))
        return is_check_program(question, path);
    auto_free char *folder = path_parent(path);
    bool in_program = text_ends(name, ".py") ? files_has(&question->base, folder, "__init__.py")
                      : name_among(name, LIST("*.[jt]s", "*.[jt]sx", "*.[cm][jt]s", "*.rb"))
                          ? lies_in(path, "src") || lies_in(path, "lib")
                          : false;
    auto_free char *text = files_text(witness(question, path), path);
    if (text_ends(name, ".go"))
        return strstr(text, "\"testing\"");
    /* Nothing runs a C file for its name alone. */
    if (name_among(name, LIST("*.[ch]", "*.cc", "*.hh", "*.[ch]pp")) &&
        !is_project(question, folder))
        return conventions_test_text(text) ||
               text_mentions(text, LIST("main(", "TEST*", "Test(", "void test*", "ASSERT*",
                                        "EXPECT*", "CHECK*", "REQUIRE*"));
    /* A runner loads a new one whatever it holds. */
    if (!in_program || !name_among(name, doubtful_names) || !files_mode(&question->base, path))
        return true;
    return conventions_test_text(text);
}

static bool is_harness_file(const struct harness_question *question, const char *path)
{
    const char *name = path_name(path);
    auto_strings struct strings steps = {0};
    auto_free char *folder = path_parent(path);
    strings_split(&steps, path, '/');
    strings_each (step, &steps) {
        if (name_among(step, harness_folders))
            return true;
    }
    if (text_is(name, "build.rs"))
        return files_has(&question->base, folder, "Cargo.toml");
    if (text_ends(name, ".pth")) { /* PyTorch keeps weights in such files */
        const struct file_tree *tree = witness(question, path);
        auto_buffer struct buffer content = {0};
        return tree->read(tree->context, path, &content) &&
               !content_is_binary(content.data, content.length);
    }
    return (name_among(name, harness_names) && !conventions_document(name)) ||
           name_among(path, harness_paths);
}

static bool is_documentation_or_ci(const char *path)
{
    const char *name = path_name(path);
    if (name_among(path, LIST("doc/*", "docs/*")))
        return conventions_document(name) || name_among(name, LIST("makefile", "*.html"));
    return name_among(path, LIST(".github/*.y*ml", ".gitlab/*.y*ml", ".circleci/*.y*ml"));
}

static enum purpose judge_file(const struct harness_question *question, const char *path)
{
    if (lies_in(path, "src/main") &&
        name_among(path, LIST("*.java", "*.kt", "*.scala", "*.groovy")))
        return FOR_SOURCE;
    if (is_harness_file(question, path))
        return FOR_HARNESS;
    /* A link, a submodule or a mere file may stand where such a folder would. */
    bool stands_for_folder =
        name_among(path_name(path), LIST("test", "tests", "testdata", "__tests__", "__mocks__"));
    return stands_for_folder || is_test_file(question, path) ? FOR_TESTS : FOR_SOURCE;
}

enum purpose conventions_judge(const struct harness_question *question, const char *path)
{
    cleanup(folder_memo_free) struct folder_memo memo = {0};
    return conventions_judge_next(question, path, &memo);
}

enum purpose conventions_judge_next(const struct harness_question *question, const char *path,
                                    struct folder_memo *memo)
{
    auto_free char *folder = path_parent(path);
    if (is_documentation_or_ci(path))
        return FOR_SOURCE;
    if (!is_among_tests(question, folder, memo))
        return judge_file(question, path);
    if (name_among(path_name(path), LIST("readme*")) &&
        name_among(path_name(folder), LIST("test", "tests")))
        return FOR_SOURCE;
    return name_among(path_name(path), harness_names) ? FOR_HARNESS : FOR_TESTS;
}

bool conventions_shadows_module(const struct harness_question *question, const char *root,
                                bool first, const char *path)
{
    const char *rest = *root ? path_within(path, root) : path;
    if (!rest)
        return false;
    auto_free char *module = copy_span(rest, strcspn(rest, "./"));
    if (!name_among(module, runner_modules) && !(first && text_among(module, standard_modules)))
        return false;
    auto_free char *package = path_join(root, module);
    auto_free char *plain = format("%s.py", module);
    const struct file_tree *change = &question->change;
    if (files_has(&question->base, root, plain) ||
        files_has(&question->base, package, "__init__.py"))
        return false;
    if (rest[strlen(module)] == '/')
        return lists(change, package, LIST("__init__.*"));
    return name_among(rest, LIST("*.py", "*.pyc", "*.so")) || files_mode(change, path) == MODE_LINK;
}
