#include "tests/integration/runners/sample.h"

#define TESTS(in, flaky)                                                                           \
    "failed " in "::absent\nskipped " in "::disabled\n" flaky " " in "::flaky\n"                   \
    "passed " in "::nests\npassed " in "::passes\nskipped " in "::skips\n"                         \
    "passed " in "::will_fail\nfailed " in "::wrong\n"

static void enter(void)
{
    sample_enter("cmake");
}

TestSuite(runners_ctest, .init = enter, .fini = fixture_leave);

Test(runners_ctest, names_each_test_however_quiet_it_is)
{
    expect_text(sample_check("cmake -B out && cd out && ctest -Q --repeat until-pass:2"),
                TESTS("out", "passed"));
    expect_text(sample_test("out::wrong", "output"), "got 3\n");
}

Test(runners_ctest, changes_no_output)
{
    sample_check("cmake -B out && ./compare ctest --test-dir out -E flaky --output-on-failure");
    expect_has(sample_log(), "the same: ctest");
}

Test(runners_ctest, sees_make_start_it_in_a_folder_that_the_set_up_made)
{
    commit_in_repo("echo /out >.gitignore");
    sh_ok("skep project setup repo --setup-command 'cmake -B out && { make -C out test || :; }'");
    expect_text(sample_check("true"), "");
    expect_text(sample_check("rm out/again; make -C out test >/dev/null"), TESTS("out", "failed"));
}

Test(runners_ctest, takes_from_the_output_the_runs_that_left_no_log)
{
    expect_text(sample_check("cmake -B /tmp/$$ && ctest --test-dir /tmp/$$ -V"),
                TESTS("ctest", "failed"));
    expect_text(sample_check("cmake -B out && cd out && { ctest || ctest --rerun-failed; }"),
                TESTS("out", "passed"));
}

Test(runners_ctest, counts_a_test_that_starts_another_runner_as_one)
{
    put("repo/test_a.py", "import unittest\nclass A(unittest.TestCase):\n"
                          "    def test_b(self): self.fail()\n");
    put("repo/a.test.js", "require('node:test')('b', () => { throw 1; });\n");
    put("repo/CTestTestfile.cmake", "add_test(python python3 -m unittest)\n"
                                    "add_test(node node --test a.test.js)\n"
                                    "set_tests_properties(python node PROPERTIES WILL_FAIL ON)\n");
    commit_in_repo("true");
    expect_text(sample_check("/usr/bin/ctest"), "passed ctest::node\npassed ctest::python\n");
}
