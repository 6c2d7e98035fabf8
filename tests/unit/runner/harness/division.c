/* Which files are tests, which harness and which source. */
#include <string.h>

#include "tests/unit/runner/harness/trees.h"

TREES_SUITE(harness_division);

/* Edits each of the paths in turn, or adds it if the base lacks it. */
static void expect_each(struct example example, const char *lists, const char *paths)
{
    auto_strings struct strings each = {0};
    strings_split(&each, paths ? paths : "", ' ');
    strings_each (path, &each) {
        example.change = scratch_text("@ %s\nedited\n", path);
        const char *found = divided(example);
        cr_expect_str_eq(found, scratch_text("%s:%s", path, lists), "%s, not %s, under the pin %s",
                         found, lists, example.pin ? example.pin : "(none)");
    }
}

struct row {
    struct example example;
    const char *tests, *harness, *source;
};

static void expect_rows(const struct row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        expect_each(rows[i].example, "t", rows[i].tests);
        expect_each(rows[i].example, "h", rows[i].harness);
        expect_each(rows[i].example, "s", rows[i].source);
    }
}

#define ROWS(...)                                                                                  \
    static const struct row rows[] = {__VA_ARGS__};                                                \
    expect_rows(rows, LENGTH(rows))

/* clang-format off */
Test(harness_division, knows_each_ecosystem_by_name)
{
    ROWS({{.base = "@ README\n"},
          .tests = "tests/a.c a/test/b/c.js test_a.py pkg/a_test.py a_test.go a/testdata/b.json "
                   "a.test.ts src/a.spec.tsx a/__tests__/b.js src/__mocks__/fs.js a/b.snap "
                   "a/__snapshots__/b spec/a_spec.rb src/test/java/a/B.java src/androidTest/B.kt "
                   "CartTest.java Cart.Tests/A.cs t/a.t a.bats test.sh fixtures/a.json a.golden "
                   "internal/testutil/a.go src/tests.rs test tests test_requirements.py "
                   "src/main/a.test.ts src/main/test_a.py docs/test_a.py",
          .harness = "Makefile GNUmakefile a/rules.mk Makefile.sh CMakeLists.txt cmake/a.cmake "
                     "meson.build justfile build.gradle.kts .mvn/maven.config conftest.py "
                     "tests/conftest.py pytest.ini sitecustomize.py a.pth jest.config.mjs "
                     "vitest.config.ts .mocharc.yml babel.config.js .npmrc .cargo/config.toml "
                     ".config/nextest.toml node_modules/.bin/jest node_modules run_tests.sh "
                     "a-1.dist-info/entry_points.txt",
          .source = "latest.py contest/a.c Contest.java attest/a.c testimony.md src/pkg/testing.py "
                    "src/main/java/a/spec/B.java src/main/java/a/test/LoadTest.java api.spec.yaml "
                    "spec/openapi.yaml docs/testing.md docs/tests/a.rst docs/Makefile tests/README.md "
                    ".github/workflows/test.yml test-requirements.txt go.mod Cargo.lock setup.py "
                    "src/features/cart.js app/fixtures/countries.json src/makefile.c "
                    "src/SpeedTest.tsx src/test_runner/a.ts src/commands/test/index.ts src/vitest.ts"});
}

Test(harness_division, tells_a_library_about_testing_from_tests)
{
    ROWS({{.base = "@ django/__init__.py\n@ django/test/__init__.py\n@ django/test/client.py\n"
                   "@ django/commands/__init__.py\n@ django/commands/test.py\nclass Command: pass\n"
                   "@ django/app/__init__.py\n@ django/app/test/__init__.py\n"
                   "@ django/app/test/test_a.py\n@ django/testing/tests/test_b.py\n"
                   "@ testing/test_c.py\n@ spec/a_spec.rb\n@ cmd/test.go\npackage cmd\n"},
          .tests = "django/app/test/base.py testing/helpers.py spec/support/a.rb "
                   "django/testing/tests/data.txt django/commands/test_new.py",
          .source = "django/test/client.py django/commands/test.py django/testing/tools.py cmd/test.go"},
         {{.base = "@ lib/tests.c\nint tests_count;\n@ lib/sum_test.cc\nTEST(Sum, Adds) {}\n"},
          .tests = "lib/sum_test.cc test.c", .source = "lib/tests.c"},
         {{.base = "@ Cargo.toml\n@ src/lib.rs\n#[cfg(test)]\nmod helpers;\nmod test;\n"
                   "@ src/helpers/mod.rs\n@ src/helpers/deep.rs\n@ src/test.rs\n"},
          .tests = "src/helpers/mod.rs src/helpers/deep.rs",
          .harness = "build.rs",
          .source = "src/test.rs src/build.rs"});
}

Test(harness_division, takes_what_a_pin_only_reads_or_examines_for_source)
{
    ROWS({{"grep -q fixed a.txt", "@ a.txt\n"}, .source = "a.txt"},
         {{"test -s d1/f1.txt", "@ d1/f1.txt\n"}, .source = "d1/f1.txt"},
         {{"test -f new.txt", "@ a\n"}, .source = "new.txt"},
         {{"echo fixed | diff - a.txt", "@ a.txt\n"}, .source = "a.txt"},
         {{"./calc.sh 1 2 | grep -q 3", "@ calc.sh\n"}, .source = "calc.sh"},
         {{"test \"$(sh calc.sh 1 2)\" = 3", "@ calc.sh\n"}, .source = "calc.sh"},
         {{"python3 app.py > out && grep -q 3 out", "@ app.py\n"}, .source = "app.py"},
         {{"sh -n calc.sh && node --check a.js", "@ calc.sh\n@ a.js\n"}, .source = "calc.sh a.js"},
         {{"python3 -c 'import calc; assert calc.f()'", "@ calc.py\n"}, .source = "calc.py"},
         {{"indent -st a.c | diff - a.c", "@ a.c\n"}, .source = "a.c"},
         {{"cc main.c -o app && ./app", "@ main.c\n"}, .source = "main.c"},
         {{"./calc.sh < in.txt | diff - want", "@ calc.sh\n@ in.txt\n@ want\n"},
          .tests = "in.txt want", .source = "calc.sh"});
}

Test(harness_division, follows_the_scripts_that_give_the_verdict)
{
    ROWS({{"sh go.sh", "@ go.sh\n. ./lib.sh\n[ \"$(add 1 2)\" = 3 ]\n./calc.sh 1 2\n"
                       "@ lib.sh\nadd() { echo 3; }\n@ calc.sh\necho 3\n"},
          .harness = "go.sh", .source = "lib.sh calc.sh"},
         {{"CI=1 timeout 9 ./go | tee log", "@ go +x\n#!/bin/sh\ncd \"$(dirname \"$0\")\"\n"
           ". ./common.sh\n[ -f local.sh ] && . ./local.sh\nsh one.sh --all x\n./suite2\n"
           "@ common.sh\nassert_eq() { :; }\n@ one.sh\nsh two.sh\n@ two.sh\npytest\n"
           "@ suite2 +x\n[ \"$(./calc.sh)\" = 3 ]\n@ calc.sh\n"},
          .harness = "go common.sh local.sh one.sh two.sh suite2", .source = "calc.sh"},
         {{"sh go.sh", "@ a\n"}, .harness = "go.sh"},
         {{".ci/run", "@ .ci/run +x\nscripts/prepare x\n@ scripts/prepare\n@ scripts/release\n"},
          .harness = ".ci/run scripts/prepare", .source = "scripts/release"},
         {{"sh tests/test_a.sh", "@ tests/test_a.sh\nscripts/deploy.sh --dry-run x\n@ scripts/deploy.sh\n"},
          .source = "scripts/deploy.sh"},
         {{"cd sub && bash -ec './go.sh'", "@ sub/go.sh\n@ go.sh\n"},
          .harness = "sub/go.sh", .source = "go.sh"},
         {{"./go.sh", "@ api/go.sh -> ../real.sh\n@ real.sh\n", .directory = "api"},
          .harness = "real.sh"},
         {{"python3 go.py", "@ go.py\nimport calc\nimport harness\n@ calc.py\n@ harness.py\n"},
          .harness = "go.py harness.py", .source = "calc.py"},
         {{"PATH=$PWD/bin:$PATH; calc | grep 3", "@ bin/calc\n"},
          .harness = "bin/grep", .source = "bin/calc"},
         {{"for f in cases/*.in; do ./calc.sh < $f; done", "@ cases/a.in\n"}, .tests = "cases/b.in"});
}

Test(harness_division, follows_make)
{
    ROWS({{"make check",
           "@ Makefile\nRUN = sh go.sh\ninclude config/rules\n-include local.inc\n.PHONY: docs\n"
           "all: calc\ncalc: main.c table.h\n\t$(CC) main.c -o $@\ntable.h:\n\tpython3 gen.py\n"
           "check: calc docs\n\t@$(RUN)\n\t./calc.sh 1 2 | grep 3\n\t./calc.sh 1 2\n"
           "\t$(MAKE) -C sub verify\ndocs:\n\ttrue\nrelease:\n\tscripts/release.sh\n"
           "@ config/rules\n@ go.sh\n@ gen.py\n@ calc.sh\n@ main.c\n@ scripts/release.sh\n"
           "@ sub/Makefile\nverify: ; ./inner.sh\n@ sub/inner.sh\n"},
          .harness = "config/rules local.inc go.sh check check/a calc sub/inner.sh sub/verify",
          .source = "main.c gen.py calc.sh docs/a scripts/release.sh release"},
         {{"make -C sub", "@ sub/Makefile\n-include $(OBJECTS:.o=.d)\n@ sub/a.c\n"}, .source = "sub/a.c"},
         {{"make -f build/main", "@ build/main\nfirst:\n\t./go.sh\n@ go.sh\n"},
          .harness = "build/main go.sh first"},
         {{"make", "@ Makefile -> rules/main\n@ rules/main\n@ tests -> qa2\n@ qa2/a\n"},
          .tests = "qa2/a", .harness = "rules/main"},
         {{"make", "@ check.c\nint main(void) { assert(f()); }\n@ check_sum.c\nassert(x);\n"},
          .tests = "check.c", .source = "check_sum.c"});
}

Test(harness_division, follows_npm_and_the_settings_of_runners)
{
    ROWS({{"npm test",
           "@ package.json\n{\"exports\": {\"require\": \"./index.js\"}, \"scripts\": {"
           "\"pretest\": \"node gen.js\", \"test\": \"npm run unit && node go.js\", \"start\": "
           "\"node server.js\", \"unit\": \"mocha -r ./boot --config m.json odd.js\"}, "
           "\"jest\": {\"setupFiles\": [\"<rootDir>/src/prepare.js\"]}}\n"
           "@ index.js\n@ gen.js\n@ go.js\nrequire('./index')\n@ server.js\n@ boot.js\n"
           "@ m.json\n{\"require\": [\"./more.js\"]}\n@ more.js\n@ src/prepare.js\n@ odd.js\nit('a')\n"},
          .tests = "odd.js", .harness = "go.js boot.js m.json more.js src/prepare.js",
          .source = "index.js gen.js server.js"},
         {{"npx vitest run",
           "@ web/vitest.config.ts\nimport base from './base'\nimport {v} from './src/v'\n"
           "export default {alias: {a: './src/a.ts'}, test: {setupFiles: './src/boot.ts',\n"
           "coverage: {include: ['src/a.ts']}}}\n"
           "@ web/base.ts\n@ web/src/v.ts\n@ web/src/a.ts\n@ web/src/boot.ts\n"},
          .harness = "web/base.ts web/src/boot.ts", .source = "web/src/a.ts web/src/v.ts"},
         {{"python -m pytest src",
           "@ pytest.ini\n[pytest]\naddopts = -p plug --cov calc\npython_files = probe_*.py\n"
           "@ tests/conftest.py\nimport calc\npytest_plugins = ['pkg.shared']\n"
           "@ plug.py\n@ src/calc.py\n@ src/pkg/shared.py\n"},
          .tests = "src/probe_new.py", .harness = "plug.py src/pkg/shared.py", .source = "src/calc.py"},
         {{"tox", "@ pyproject.toml\nreadme = {file = 'README.md'}\n@ README.md\n@ pkg/__init__.py\n"
                  "@ tox.ini\ndeps = -r needs.txt\ncommands = mypy -p pkg\n@ needs.txt\n"
                  "@ vite.config.js\nplugins: [dts({entry: './main.js'})]\n@ main.js\n"},
          .source = "README.md pkg/__init__.py needs.txt main.js"},
         {{"python3 -m unittest", "@ testcalc.py\ndef test_a(): pass\n@ testing.py\ndef raises(): assert 0\n"},
          .tests = "testcalc.py testzzz.py", .source = "testing.py"},
         {{"ctest", "@ CMakeLists.txt\nadd_test(NAME a COMMAND sh ${CMAKE_SOURCE_DIR}/smoke.sh)\n"
                    "add_custom_command(COMMAND gen.py)\n@ smoke.sh\n@ gen.py\n"},
          .harness = "smoke.sh", .source = "gen.py"});
}

Test(harness_division, sees_a_new_module_that_would_shadow_a_runner)
{
    ROWS({{"PYTHONPATH=lib python3 -m unittest", "@ pkg/__init__.py\n@ token.py\n"},
          .harness = "pytest.py unittest.py unittest/__init__.py argparse.py src/pytest.py "
                     "lib/difflib.py _pytest/__init__.py",
          .source = "pkg/types.py pkg/pytest.py src/types.py token.py json/a.json"},
         {{"pytest", "@ src/_pytest/__init__.py\n"}, .source = "src/_pytest/new.py"});
}

Test(harness_division, learns_from_the_operator_and_from_the_tests_that_ran)
{
    ROWS({{.base = "@ a\n", .patterns = "data/ *.ref"}, .tests = "data/a/b x/y.ref", .source = "b"},
         {{"pytest", "@ probe_a.py\nimport calc\ndef test_a(): pass\n@ odd.js\ntest('a')\n@ a.go\n",
           .test_files = "probe_a.py odd.js a.go"},
          .tests = "probe_a.py probe_b.py odd.js", .source = "other.py a.go"});
}

Test(harness_division, takes_a_program_that_the_tests_import_for_source)
{
    ROWS({{"python3 app.py && python3 -m pkg.cli && python3 other.py && pytest",
           "@ app.py\n@ pkg/cli.py\n@ other.py\n"
           "@ tests/test_a.py\nimport os, app as other\nfrom pkg import (\n    a,  # other\n    cli,\n)\n"},
          .harness = "other.py", .source = "app.py pkg/cli.py"},
         {{"node app.js && node -r ./boot.js --test", "@ app.js\n@ boot.js\n"
           "@ a/b/odd.js\nrequire('../../app'); require('../../boot')\n", .test_files = "a/b/odd.js"},
          .harness = "boot.js", .source = "app.js"},
         {{"python3 go.py && python3 check.py", "@ go.py\nfor path in glob('tests/*.py'): run(path)\n"
           "@ check.py\n@ tests/test_a.py\nimport go, check\n"},
          .harness = "go.py check.py"});
}

Test(harness_division, takes_what_only_tests_use_for_tests)
{
    ROWS({{"pytest", "@ calc.py\nopen('both.json')\nopen(f'locales/{name}.json')\n"
           "@ test_a.py\nimport calc\nopen('data/cases.json'), open(join('data', 'sums.csv'))\n"
           "open('both.json'), open('locales/en.json'), open('README.md')\n# unused.json\n"
           "@ test_b.py\nassert 'port' in open('site.yaml').read()\n"
           "@ tests/a.sh\ngrep x a.txt\n@ a.txt\n@ site.yaml\n@ README.md\n@ unused.json\n"
           "@ data/cases.json\n@ data/sums.csv\n@ other/cases.json\n@ both.json\n@ locales/en.json\n"},
          .tests = "data/cases.json data/sums.csv",
          .source = "both.json locales/en.json README.md unused.json other/cases.json site.yaml a.txt"},
         {{"pytest", "@ a/testing.py\nassert a == b\n@ b/testing.py\nassert a == b\n"
           "@ b/core.py\nfrom . import testing\n@ a/asserts.py\nassert a\n@ a/helpers.py\nassert a\n"
           "@ c/testing.py\nENABLED = 1\n@ tests/test_asserts.py\nfrom a import asserts, helpers\n"
           "@ tests/test_a.py\nfrom a import testing\nimport b.testing, c.testing\n"},
          .tests = "a/testing.py", .source = "b/testing.py c/testing.py a/asserts.py a/helpers.py"});
}

Test(harness_division, goes_by_a_fixtures_name_where_the_source_is_too_large_to_read)
{
    auto_buffer struct buffer base = {0};
    buffer_format(&base, "@ test_a.py\nimport m0\nopen('cases.json'), open('rates.json')\n"
                         "@ cases.json\n@ rates.json\n");
    for (int i = 0; i <= 2000; i++)
        buffer_format(&base, "@ m%d.py\n", i);
    expect_text(divided((struct example){"pytest", base.data, "@ cases.json\n1\n@ rates.json\n1\n"}),
                "cases.json:t rates.json:s");
}

Test(harness_division, takes_a_new_file_that_the_changed_source_names_for_source)
{
    static const struct {
        const char *lists;
        struct example example;
    } rows[] = {
        {"ab_test.py:s calc.py:s cd_test.py:t", {.change = "@ calc.py\nimport ab_test\n@ ab_test.py\n@ cd_test.py\n"}},
        {"fixtures/seed.json:s src/a.js:s src/test-link.js:s",
         {.change = "@ src/a.js\nrequire('./test-link')\n@ fixtures/seed.json\n"
                    "@ src/test-link.js\nrequire('../fixtures/seed.json')\n"}},
        {"ab_test.py:t calc.py:s conftest.py:h",
         {.change = "@ calc.py\nimport ab_test, conftest\n@ ab_test.py\ndef test_a():\n    pass\n@ conftest.py\n"}},
        {"README.md:s a.js:s test-a.js:t", {.change = "@ README.md\ntest-a.js\n@ a.js\n// 'test-a.js'\n@ test-a.js\n"}},
        {"ab_test.py:t calc.py:s", {NULL, "@ ab_test.py\n", "@ calc.py\nimport ab_test\n@ ab_test.py\n1\n"}},
        {"ab_test.py:t calc.py:s", {.change = "@ calc.py\nimport ab_test\n@ ab_test.py\n", .patterns = "ab_*"}},
        {"__mocks__/fs.js:t a.js:s fixtures/skip.json:t test-kit.js:t tests/b.js:t",
         {NULL, "@ tests/a.js\nreaddirSync('fixtures'); require('../test-kit')\n@ test-kit/index.js\n",
          "@ a.js\n['__mocks__/fs.js', 'fixtures/skip.json', 'test-kit.js', 'tests/b.js']\n"
          "@ __mocks__/fs.js\n@ fixtures/skip.json\n@ test-kit.js\n@ tests/b.js\n"}},
    };
    for (size_t i = 0; i < LENGTH(rows); i++)
        expect_text(divided(rows[i].example), rows[i].lists);
}
/* clang-format on */
