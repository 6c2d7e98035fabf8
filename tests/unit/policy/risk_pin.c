#include "policy/risk_pin.h"

#include <criterion/criterion.h>

#define expect_named(pin, path) cr_assert(risk_pin_names(pin, "", path), "%s: %s", pin, path)
#define expect_unnamed(pin, path) cr_assert_not(risk_pin_names(pin, "", path), "%s: %s", pin, path)

Test(risk_pin, finds_a_path_however_the_shell_spells_it)
{
    expect_named("./check.sh", "check.sh");
    expect_named("true&&sh scripts//check.sh;true", "scripts/check.sh");
    expect_named("lint --config=conf/a.toml", "conf/a.toml");
    expect_named("pytest 'tests/a.py::test_b[c d]'", "tests/a.py");
    expect_named("sh \"my checks/a.sh\"; true", "my checks/a.sh");
    expect_named("jest 'app/(shop)/[id].ts'", "app/(shop)/[id].ts");
    expect_named("sh -c 'true; ./a \"b\"'", "b");
    expect_named("\"$PWD\"/a $PWD/b", "b");
    expect_named("\"$PWD\"/a $PWD/b", "a");
    expect_named("bats checks/*.sh", "checks/a.sh");
    expect_named("./check.sh", "Check.SH");
    expect_named("./a 'left open", "a");
}

Test(risk_pin, passes_over_near_misses_and_whole_directories)
{
    expect_unnamed("./check.sh", "a/check.sh");
    expect_unnamed("./check.sh", "check");
    expect_unnamed("/bin/check", "bin/check");
    expect_unnamed("lint . src src/ ./...", "src/a.c");
    expect_unnamed("bats checks/*.sh", "checks/a/b.sh");
    expect_unnamed("", "a");
}

Test(risk_pin, follows_a_change_of_directory)
{
    expect_named("cd web && ./check", "web/check");
    expect_named("cd a && cd b && ../check", "a/check");
    expect_named("cd 'my web' && npm test", "my web/package.json");
    expect_named("(cd a && true) && (cd b && make)", "b/Makefile");
    expect_named("(cd a && true) && make", "Makefile");
    expect_named("make -C lib check", "lib/Makefile");
    expect_named("npm --prefix=web test", "web/package.json");
    expect_unnamed("cd web && npm test", "package.json");
}

Test(risk_pin, finds_python_modules)
{
    expect_named("python3 -m a.b", "a/b.py");
    expect_named("python3 -m a.b", "src/a/b/__main__.py");
    expect_named("python3 -m a.b", "a/__init__.py");
    expect_named("python3 -m unittest -v a.b.Case.test_c", "a/b.py");
    expect_named("python3 -m pytest", "pytest.py");
    expect_unnamed("python3 -m a.b", "a/c.py");
    expect_unnamed("pytest -m slow", "slow.py");
}

Test(risk_pin, knows_what_a_tool_reads_unasked)
{
    expect_named("make test", "makefile");
    expect_named("CC=cc /usr/bin/make test", "GNUmakefile");
    expect_named("pnpm test", "package.json");
    expect_named("cargo test", "build.rs");
    expect_named("python -m pytest", "pyproject.toml");
    expect_named("./gradlew test", "build.gradle.kts");
    expect_named("bundle exec rake", "Rakefile");
    expect_unnamed("make test", "package.json");
    expect_unnamed("make test", "docs/Makefile");
    expect_unnamed("cmake --build .", "Makefile");
}
