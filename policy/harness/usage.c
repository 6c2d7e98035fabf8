#include "policy/harness/usage.h"

#include <string.h>

#include "common/formats/test_cases.h"
#include "common/path.h"
#include "policy/harness/conventions.h"
#include "policy/harness/mixed.h"

/* clang-format off */
static const char *const data_names[] = {
    "*.json", "*.json[l5]", "*.ndjson", "*.yaml", "*.yml", "*.toml", "*.ini", "*.xml", "*.[ct]sv",
    "*.txt", "*.dat", "*.bin", "*.in", "*.out", "*.ref", "*.ans", "*.log", "*.np[yz]", "*.pkl",
    "*.parquet", "*.png",
    NULL,
};

/* Tools read these, so no source need name them. */
static const char *const project_data[] = {
    ".*", "*[-.]lock.*", "*requirements*", "version*", "license*", "*compose.y*ml", "action.y*ml",
    "manifest.*",
    NULL,
};

static const char *const fixture_words[] = {
    "case", "cases", "expect*", "golden*", "fixture*", "vectors", "want", "wanted", "answers",
    "test*",
    NULL,
};

static const char *const helper_words[] = {
    "testing", "test", "testkit", "testtools", "testsupport", "testbase", "asserts", "assertions",
    "matchers",
    NULL,
};

/* A runner loads these unasked, or compares with them. */
static const char *const loaded_paths[] = {
    "*_test.go", "*__mocks__/*", "*snapshots__/*", "*.snap", "*.snap.new", "*.snapshot", "*.ambr",
    "*.approved.*", "*.verified.*", "*.golden", "*.golden.*", "*.expected", "*.pyc", "*.so",
    NULL,
};
/* clang-format on */

/* A test that runs none of the source is a test of the file that it reads. In other languages, a
 * test needs no import to reach the source. */
static bool runs_source(const struct reader *test, const struct readers *sources)
{
    if (test->runs_programs || text_is(path_name(test->path), "conftest.py") ||
        !name_among(test->path, LIST("*.py", "*.[jt]s", "*.[cm][jt]s")))
        return true;
    array_each (source, sources) {
        if (is_code(source->path) && references_have(&test->references, source->path))
            return true;
    }
    return false;
}

static bool is_fixture(struct base_readers *base, const char *path)
{
    if (!name_among(path_name(path), data_names) || name_among(path_name(path), project_data) ||
        is_manifest(path))
        return false;
    const struct readers *tests = readers_tests(base);
    if (!references_have(&tests->references, path))
        return false;
    const struct readers *sources = readers_sources(base);
    auto_free char *folder = path_parent(path);
    bool by_name = name_has_word(path, fixture_words);
    if (references_have(&sources->references, path))
        return false;
    /* The source may read it all the same, so its name has to decide. */
    if (!by_name &&
        (sources->is_partial || (*folder && references_have(&sources->references, folder))))
        return false;
    array_each (test, tests) {
        /* The survey tells what a shell script compares with from what it examines. */
        if (!name_among(test->path, LIST("*.sh", "*.bash", "*.bats")) &&
            references_have(&test->references, path) && (by_name || runs_source(test, sources)))
            return true;
    }
    return false;
}

/* A library for writing tests is the product, if it has tests of its own. */
static bool has_own_tests(const struct readers *tests, const char *path)
{
    auto_free char *folder = path_parent(path);
    const char *name =
        path_name(name_among(path_name(path), LIST("__init__.py", "index.*")) ? folder : path);
    auto_free char *stem = copy_span(name, strcspn(name, "."));
    array_each (test, tests) {
        for (const char *const *form = LIST("_test.", ".test.", "_spec.", ".spec."); *form;
             form++) {
            auto_free char *start = format("%s%s", stem, *form);
            if (text_starts(path_name(test->path), start))
                return true;
        }
        auto_free char *python = format("test_%s.py", stem);
        if (text_is(path_name(test->path), python))
            return true;
    }
    return false;
}

static bool is_helper(struct base_readers *base, const char *path)
{
    auto_free char *folder = path_parent(path);
    bool by_name =
        name_has_word(path_name(path), helper_words) || text_is(path_name(folder), "testing");
    if (!by_name && !name_has_word(path_name(path), LIST("helper", "helpers", "support")))
        return false;
    auto_free char *text = files_text(&base->question->base, path);
    if (!text_mentions(text, by_name ? LIST("assert*", "Assertion*", "expect(")
                                     : LIST("def assert*", "function assert*", "expect(")))
        return false;
    const struct readers *tests = readers_tests(base);
    return references_have(&tests->references, path) && !has_own_tests(tests, path) &&
           !references_have(&readers_sources(base)->references, path);
}

bool usage_serves_tests(struct base_readers *base, const char *path)
{
    return is_code(path) ? is_helper(base, path) : is_fixture(base, path);
}

static bool defines_tests(const struct file_tree *tree, const char *path)
{
    cleanup(test_cases_free) struct test_cases cases = {0};
    auto_free char *text = files_text(tree, path);
    test_cases_read(text, &cases);
    return cases.count || text_mentions(text, LIST("pytest*", "unittest", "node:test", "vitest"));
}

/* Whether the base's tests live in a folder of tests above the path, or search one. */
static bool lies_within_reach(struct base_readers *base, const char *path)
{
    const struct readers *tests = readers_tests(base);
    for (const char *end = path; (end = strchr(end, '/')); end++) {
        auto_free char *folder = copy_span(path, (size_t)(end - path));
        auto_free char *inside = path_join(folder, "a");
        if (conventions_judge(base->question, inside) == FOR_SOURCE)
            continue;
        if (references_have(&tests->references, folder) ||
            (tests->is_partial && files_mode(&base->question->base, folder)))
            return true;
        array_each (test, tests) {
            if (path_within(test->path, folder) &&
                (conventions_test_name(path_name(test->path)) ||
                 name_among(path_name(folder), LIST("test", "*tests*", "spec"))))
                return true;
        }
    }
    return false;
}

/* Whether an import that finds this file would have found another on the base. */
static bool has_namesake(const struct file_tree *base, const char *path)
{
    auto_free char *module = copy_span(path, (size_t)(strrchr(path, '.') - path));
    if (text_among(path_name(module), LIST("__init__", "index")))
        replace_text(&module, path_parent(path));
    for (const char *const *end = LIST(".py", ".js", ".ts", ".jsx", ".tsx", ".cjs", ".mjs", ".json",
                                       "/index.js", "/index.ts", "/__init__.py");
         *end; end++) {
        auto_free char *other = format("%s%s", module, *end);
        if (files_mode(base, other))
            return true;
    }
    return false;
}

bool usage_could_be_inline(struct base_readers *base, const char *path)
{
    const struct harness_question *question = base->question;
    if (!mode_is_file(files_mode(&question->change, path)) || name_among(path, loaded_paths) ||
        lies_within_reach(base, path))
        return false;
    if (is_code(path))
        return !defines_tests(&question->change, path) && !has_namesake(&question->base, path);
    return !references_have(&readers_tests(base)->references, path);
}
