#include "common/buffer.h"

#include <criterion/criterion.h>

Test(buffer, format_keeps_a_nul_that_separates_fields)
{
    auto_buffer struct buffer buffer = {0};
    buffer_format(&buffer, "%s%c%s%c", "a", '\0', "b", '\0');
    cr_assert_eq(buffer.length, 4);
    cr_assert_arr_eq(buffer.data, "a\0b\0", 4);
}

Test(buffer, an_intake_fills_to_its_limit_and_no_further)
{
    auto_buffer struct buffer buffer = {0};
    struct intake intake = {&buffer, .limit = 5};
    cr_assert_eq(intake_add("abc", 1, 3, &intake), 3);
    cr_assert_eq(intake_add("de", 1, 2, &intake), 2);
    cr_assert_not(intake.oversized);
    cr_assert_eq(intake_add("f", 1, 1, &intake), 0);
    cr_assert(intake.oversized);
    cr_assert_str_eq(buffer.data, "abcde");
}
