#include <criterion/criterion.h>
#include <sys/eventfd.h>

#include "runner/workspace/deadline.h"
#include "tests/support/shell.h"

Test(deadline, fails_once_its_time_has_passed)
{
    auto_error struct error err = {0};
    struct deadline deadline = deadline_start(-1, -1);
    cr_assert_eq(deadline_check(&deadline, "a", &err), 0);
    deadline.at -= (int64_t)DEADLINE_SECONDS * 1000 + 1;
    cr_assert_eq(deadline_check(&deadline, "b", &err), -1);
    expect_text(err.cause, "at b, the time limit of 120 s passed");
}

Test(deadline, a_cancellation_leaves_only_a_short_grace)
{
    auto_error struct error err = {0};
    auto_close int cancellation = eventfd(1, 0);
    struct deadline deadline = deadline_start(-1, cancellation);
    cr_assert_eq(deadline_check(&deadline, "a", &err), 0);
    deadline.at -= 1001;
    cr_assert_eq(deadline_check(&deadline, "b", &err), -1);
    expect_text(err.cause, "at b, it was cancelled");
}
