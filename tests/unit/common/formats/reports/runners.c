/* tests/integration/runners has the real programs. These are the cases that they seldom give. */
#include "common/formats/reports/build_failures.h"
#include "common/formats/reports/ctest.h"
#include "common/formats/reports/libtest.h"
#include "tests/unit/common/formats/reports/listing.h"

#define RULE "----------------------------------------------------------\n"
#define ENTRY(name, output, verdict)                                                               \
    "1/2 Test: " name "\nCommand: \"x\"\nOutput:\n" RULE output                                    \
    "<end of output>\nTest time\n" RULE verdict "\n\"" name "\" end time: now\n"

SCRATCH_SUITE(runner_reports);

static const char *console(const char *text)
{
    struct report report = {0};
    ctest_read_console(text, &report);
    return report_listing(&report);
}

Test(runner_reports, ctest_leaves_out_a_run_within_a_run)
{
    expect_text(console("    Start 1: before\nTest project /b\n    Start 1: a\n"
                        "1/2 Test #1: a ...***Failed  0.1 sec\nTest project /b/sample\n"
                        "    Start 2: b\n1/1 Test #2: b ...***Failed\n0% tests passed, 1 failed\n"
                        "    Start 2: b\n2/2 Test #2: b ...   Passed\n50% tests passed\n"),
                "FAIL a @/b {Failed  0.1 sec\n}; pass b @/b");
}

Test(runner_reports, ctest_fails_a_test_without_a_result_only_if_the_run_was_cut_short)
{
    expect_text(console("Test project /b\n    Start 1: a\n"), "FAIL a @/b");
    expect_text(console("Test project /b\n    Start 1: a\n100% tests passed\n"), "");
}

Test(runner_reports, ctest_reads_no_result_in_a_tests_output)
{
    struct report report = {0};
    ctest_read_log(ENTRY("a", ENTRY("inner", "", "Test Failed."), "Test Passed.")
                       ENTRY("b", "", "Test Passed.") "2/2 Test: cut\nCommand: \"x\"\n",
                   "2:b\n", &report);
    expect_text(report_listing(&report), "pass a; skip b; FAIL cut");
}

Test(runner_reports, libtest_finds_the_name_after_a_reason)
{
    struct report report = {0};
    libtest_read("ignored: not now m::b\nfailed: wrong panic\n  expected: \"x\" m::c\nok m::a\n"
                 "test m::listed\n",
                 "test m::ghost ... FAILED\n---- m::c stdout ----\nhi\n\nfailures:\n    m::c\n",
                 &report);
    expect_text(report_listing(&report), "pass m::a; skip m::b; FAIL m::c {hi\n}");
}

Test(runner_reports, libtest_numbers_doctests_in_the_order_of_their_lines)
{
    struct report report = {0};
    libtest_read("failed a.rs - f (line 10)\nok a.rs - f (line 9)\nok a.rs - (line 1)\n", "",
                 &report);
    expect_text(report_listing(&report), "pass a.rs @a.rs; pass f @a.rs; FAIL f #2 @a.rs");
}

Test(runner_reports, a_build_failure_in_the_output_of_a_test_is_none)
{
    struct report report = {0};
    build_failures_of_cargo("running 1 test\nerror: could not compile `sample`\n", &report);
    build_failures_of_go("    a_test.go:3: FAIL\tsample [build failed]\n", &report);
    build_failures_of_maven("[INFO] [ERROR] Failed to execute goal org.apache.maven.plugins:"
                            "maven-compiler-plugin:3 on project sample: Compilation failure\n",
                            &report);
    expect_text(report_listing(&report), "");
}
