#include "policy/tests.h"
#include "tests/support/shell.h"

Test(test_list, keeps_the_worst_result_of_each_name)
{
    auto_tests struct tests tests = {0};
    tests_add(&tests, "b", TEST_PASSED, NULL, NULL);
    tests_add(&tests, "a", TEST_SKIPPED, "a.py", NULL);
    tests_add(&tests, "b", TEST_FAILED, NULL, "why");
    tests_add(&tests, "b", TEST_PASSED, NULL, NULL);
    tests_settle(&tests);
    cr_assert_eq(tests.count, 2);
    cr_assert_eq(tests_count(&tests, TEST_PASSED), 0);
    expect_text(tests_find(&tests, "a")->file, "a.py");
    expect_text(tests_find(&tests, "b")->output, "why");
    cr_assert_null(tests_find(&tests, "c"));
}
