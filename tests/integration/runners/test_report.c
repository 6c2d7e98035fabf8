/* --test-report */
#include "tests/integration/runners/sample.h"

#define PASSING "printf '1..1\\nok 1 a\\n'"

static void enter(void)
{
    fixture_enter();
    sh_ok("skep project setup repo --test-report '*.tap' --test-report 'out/*.xml'");
}

TestSuite(runners_test_report, .init = enter, .fini = fixture_leave);

Test(runners_test_report, reads_what_real_runners_write)
{
    put("repo/t.pl", "use Test::More; ok 1, 'a'; subtest b => sub { is 3, 2, 'c'; done_testing };\n"
                     "TODO: { local $TODO = 'later'; ok 0, 'd' } done_testing;\n");
    put("repo/CTestTestfile.cmake", "add_test(e true)\nadd_test(f false)\n");
    commit_in_repo("true");
    expect_text(sample_check("perl t.pl >t.tap 2>&1"),
                "passed t.tap::a\nfailed t.tap::b\nfailed t.tap::b::c\nskipped t.tap::d\n");
    expect_has(sample_test("t.tap::b::c", "output"), "got: '3'");
    expect_text(sample_check("/usr/bin/ctest --output-junit out/all.xml"),
                "passed out::(empty)::e\nfailed out::(empty)::f\n");
}

Test(runners_test_report, fails_a_report_that_is_cut_short)
{
    expect_text(sample_check("printf '1..2\\nok 1 a\\n' >t.tap; mkdir out; : >out/a.xml"),
                "failed out/a.xml\nfailed t.tap\npassed t.tap::a\n");
    expect_has(sample_test("t.tap", "output"), "its plan is for 2, but it has 1 test");
}

Test(runners_test_report, counts_only_what_the_pin_wrote)
{
    commit_in_repo("echo 'set-up.tap' >>.gitignore; echo /kept >>.gitignore; " PASSING " >old.tap");
    sh_ok("mkdir repo/kept; " PASSING " >repo/kept/old.tap");
    sh_ok("skep project setup repo --carry kept --setup-command \"" PASSING " >set-up.tap\"");
    strings_each (mode, &modes) {
        run_commands(scratch_text("%s --verify \"chmod +x *.tap; mv old.tap moved.tap; " PASSING
                                  " | tee new.tap >kept/new.tap\"",
                                  mode),
                     PASSING " >added.tap");
        expect_text(sample_tests(), "passed kept/new.tap::a\npassed new.tap::a\n");
    }
}
