#include "tests/integration/runners/sample.h"

/* Debian's repository is read-only, and has every version of a plugin that Maven asks for. */
#define MAVEN                                                                                      \
    "MAVEN_OPTS=-XX:TieredStopAtLevel=1 mvn -o -q -B -llr "                                        \
    "-Dmaven.repo.local=/usr/share/maven-repo"

static void enter(void)
{
    sample_enter("maven");
}

TestSuite(runners_maven, .init = enter, .fini = fixture_leave);

Test(runners_maven, names_each_test_and_a_module_that_does_not_compile)
{
    expect_text(sample_check(MAVEN " --fail-at-end test"),
                "failed broken\npassed calc::a.CalcTest::flaky\nskipped calc::a.CalcTest::later\n"
                "passed calc::a.CalcTest::passes\nfailed calc::a.CalcTest::wrong\n");
    expect_text(sample_test("calc::a.CalcTest::later", "file"),
                "calc/src/test/java/a/CalcTest.java");
    expect_has(sample_test("calc::a.CalcTest::wrong", "output"), "got 3");
    expect_has(sample_test("broken", "output"), "cannot find symbol");
}

Test(runners_maven, reads_failsafe_and_gradle_but_not_a_sample)
{
    expect_text(
        sample_check("for in in target/failsafe-reports g/build/test-results/test "
                     "target/it/one/target/surefire-reports docs; do mkdir -p $in\n"
                     "echo '<testsuite><testcase classname=\"a.B\" name=\"c\"/></testsuite>' "
                     ">$in/TEST-a.B.xml; done"),
        "passed a.B::c\npassed g::a.B::c\n");
}
