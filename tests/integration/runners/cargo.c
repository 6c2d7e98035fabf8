#include "tests/integration/runners/sample.h"

#define OTHER "other::src/main.rs"
#define BOTH_PASS "passed " OTHER "::a_first\npassed " OTHER "::b_second\n"
/* So that the two runs that are compared print alike. */
#define PREPARE(what) "export RUST_TEST_THREADS=1; cargo test --no-run " what "\n"

static void enter(void)
{
    sample_enter("cargo");
    sample_use("rust");
}

TestSuite(runners_cargo, .init = enter, .fini = fixture_leave);

Test(runners_cargo, names_each_test_and_changes_no_output)
{
    expect_text(sample_check(PREPARE("") "./compare cargo test -q --no-fail-fast"),
                "passed calc::doc::one\npassed calc::doc::one #2\nfailed calc::doc::one #3\n"
                "skipped calc::src/lib.rs::later\npassed calc::src/lib.rs::panics\n"
                "failed calc::src/lib.rs::parse::tests::wrong\n"
                "failed calc::tests/own.rs\n" BOTH_PASS);
    expect_has(sample_log(), "the same: cargo test");
    expect_text(sample_test("calc::doc::one", "file"), "calc/src/lib.rs");
    expect_has(sample_test("calc::doc::one #3", "output"), "in the docs");
    expect_text(sample_test("calc::src/lib.rs::parse::tests::wrong", "file"), "calc/src/parse.rs");
    expect_has(sample_test("calc::src/lib.rs::parse::tests::wrong", "output"), "got 3");
    expect_has(sample_test("calc::tests/own.rs", "output"), "arguments: 1");
}

Test(runners_cargo, keeps_the_projects_runner_and_follows_its_alias)
{
    put("repo/.cargo/config.toml", "alias.ci = 'test -v -p other'\n"
                                   "target.'cfg(not(unix))'.runner = 'false'\n"
                                   "[target.'cfg(all(unix, target_os = \"linux\"))']\n"
                                   "runner = ['tools/run', 'two words']\n");
    put("repo/tools/run", "#!/bin/sh\nexport RUNNER=\"$1\"; shift; exec \"$@\"\n");
    commit_in_repo("true");
    expect_text(sample_check(PREPARE("-p other") "./compare cargo ci -- --nocapture"), BOTH_PASS);
    expect_has(sample_log(), "runner: Ok(\"two words\")");
    expect_has(sample_log(), "the same: cargo ci");
}

Test(runners_cargo, leaves_what_ran_before_an_exit_and_fails_a_crash)
{
    expect_text(sample_check(PREPARE("-p other") "THEN=exit cargo test -p other"),
                "passed " OTHER "::a_first\n");
    expect_text(sample_check(PREPARE("-p other") "THEN=abort ./compare cargo test -p other"),
                "failed " OTHER "\npassed " OTHER "::a_first\n");
    expect_has(sample_log(), "SIGABRT");
    expect_has(sample_log(), "the same: cargo test");
}

Test(runners_cargo, leaves_out_a_cargo_that_a_test_starts_and_other_commands)
{
    expect_text(sample_check("THEN=nest cargo test -p other && cargo run -p other"), BOTH_PASS);
    expect_has(sample_log(), "SIGABRT");
    expect_has(sample_log(), "runner: Err(NotPresent)");
}

Test(runners_cargo, neither_waits_for_what_a_test_leaves_running_nor_loses_its_output)
{
    expect_text(sample_check("{ THEN=linger cargo test -p other; touch /tmp/ended; } | cat"),
                BOTH_PASS);
    expect_has(sample_log(), "\nlate");
}

Test(runners_cargo, passes_on_a_signal_and_fails_the_target_that_it_ended)
{
    expect_has(sample_check("THEN=hang cargo test -p other >/tmp/out &\n"
                            "until grep -q 'a_first ... ok' /tmp/out; do sleep 0.05; done\n"
                            "kill $!; wait $!; echo status $?"),
               "failed " OTHER "\n");
    expect_has(sample_log(), "status 143");
}

Test(runners_cargo, fails_a_package_that_does_not_compile)
{
    commit_in_repo("echo 'use missing;' >>other/src/main.rs");
    expect_text(sample_check("cargo test -q -p other || true"), "failed other\n");
    expect_has(sample_test("other", "output"), "unresolved import `missing`");
}
