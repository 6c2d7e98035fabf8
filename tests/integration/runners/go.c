#include "tests/integration/runners/sample.h"

#define M "example.test/m/"
#define CALC_TESTS                                                                                 \
    "failed " M "calc::Example\n"                                                                  \
    "passed " M "calc::FuzzSeeds\n"                                                                \
    "passed " M "calc::FuzzSeeds/seed#0\n"                                                         \
    "passed " M "calc::TestStartsOthers\n"                                                         \
    "passed " M "calc::TestTable\n"                                                                \
    "passed " M "calc::TestTable/a_b\n"                                                            \
    "skipped " M "calc::TestTable/later\n"                                                         \
    "failed " M "calc::TestWrong\n"
/* Vetting Go's library takes longer than all else here. */
#define NO_VET "export GOFLAGS=-vet=off; "
#define WARM_CACHE                                                                                 \
    "cp -r \"$(go env GOROOT)/../compiled\" /tmp/cache; export GOCACHE=/tmp/cache CGO_ENABLED=0\n"
#define ONE_TEST "passed " M "sound::TestTable\n"

static void enter(void)
{
    sample_enter("go");
    commit_in_repo("printf 'check:\\n\\tGOFLAGS=-vet=off ./compare go test ./calc\\n' >Makefile");
}

TestSuite(runners_go, .init = enter, .fini = fixture_leave);

static void expect_details(void)
{
    expect_text(sample_test(M "calc::TestTable/a_b", "file"), "calc/calc_test.go");
    expect_text(sample_test(M "calc::TestWrong", "output"), "calc_test.go:18: got 3\n");
    expect_text(sample_test(M "calc::Example", "output"), "got:\n1\nwant:\n2\n");
    expect_has(sample_log(), "verbose: false");
}

Test(runners_go, names_each_test_and_changes_no_output)
{
    expect_text(sample_check("make -s check"), CALC_TESTS);
    expect_details();
    expect_has(sample_log(), "the same: go test ./calc");
}

Test(runners_go, does_so_with_a_recent_go)
{
    sample_use("go");
    expect_text(sample_check(WARM_CACHE "./compare go test -C calc -vet=off\n"
                                        "go test -json -vet=off ./broken"),
                "failed " M "broken\n" CALC_TESTS);
    expect_details();
    expect_has(sample_log(), "the same: go test -C calc");
}

Test(runners_go, tries_an_unknown_toolchain_first_and_is_silent_if_that_refuses)
{
    sample_use("go");
    put("repo/future/go", "#!/bin/sh\n\"$REAL\" \"$@\" | sed 's/^go1\\..*/go1.99/'\n");
    commit_in_repo("true");
    expect_text(sample_check(WARM_CACHE NO_VET
                             "export REAL=$(go env GOROOT)/bin/go\n"
                             "GOMODCACHE=$(go env GOROOT) go test -run First ./exits\n"
                             "PATH=${PATH%%/shims/go:*}/shims/go:$PWD/future:/usr/bin\n"
                             "go env GOVERSION; go test -run Table ./sound"),
                ONE_TEST);
    expect_has(sample_log(), "ok  \t" M "exits");
    expect_has(sample_log(), "go1.99");
}

Test(runners_go, fails_what_does_not_compile_or_does_not_end)
{
    expect_text(sample_check(NO_VET "./compare go test -count=1 -v ./broken ./exits ./panics"),
                "failed " M "broken\nfailed " M "exits::TestExits\npassed " M "exits::TestFirst\n"
                "failed " M "panics::TestPanics\n");
    expect_has(sample_test(M "broken", "output"), "undefined: missing");
    expect_has(sample_test(M "panics::TestPanics", "output"), "panic: boom");
    expect_has(sample_log(), "the same: go test");
}

Test(runners_go, leaves_out_a_go_test_that_a_test_starts)
{
    expect_text(sample_check(NO_VET "go test -v ./sound"),
                "passed " M "sound::TestSample\n" ONE_TEST);
    expect_has(sample_log(), "\nFAIL\t" M "broken [build failed]");
}

Test(runners_go, keeps_the_names_of_tests_that_are_cached)
{
    sh_ok("skep project setup repo --setup-command '" NO_VET "go test -run Table ./sound'");
    expect_text(sample_check(NO_VET "go test -run Table ./sound; go test -run Table ./sound"),
                ONE_TEST);
    expect_has(sample_log(), "(cached)");
}

Test(runners_go, stands_aside_for_other_commands_and_overlays)
{
    expect_text(sample_check("echo {} >/tmp/o; ./compare go build ./absent\n"
                             "GOFLAGS=-overlay=/tmp/o go test -vet=off ./exits"),
                "");
    expect_has(sample_log(), "the same: go build");
    expect_has(sample_log(), "ok  \t" M "exits");
}
