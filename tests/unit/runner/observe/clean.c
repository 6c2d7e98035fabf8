#include "runner/observe/clean.h"

#include <criterion/criterion.h>
#include <string.h>

static const struct strings secrets = {(char *[]){"hunter2", NULL}, 1};

Test(observe_clean, output_loses_its_colours_and_keeps_its_lines)
{
    auto_free char *output = clean_test_output(&secrets, "\033[1;31mE\033[0m\ta\n\033[2J\xff");
    cr_assert_str_eq(output, "E\ta\n\\x1b[2J\\xff");
}

Test(observe_clean, a_secret_that_a_colour_splits_is_masked)
{
    auto_free char *output = clean_test_output(&secrets, "hunter\033[7m2\033[27m");
    cr_assert_str_eq(output, "[masked]");
}

Test(observe_clean, long_names_stay_unlike)
{
    auto_free char *one = format("%02000d", 1), *other = format("%02000d", 2);
    replace_text(&one, clean_test_name(&secrets, one));
    replace_text(&other, clean_test_name(&secrets, other));
    cr_assert_eq(strlen(one), LONGEST_TEST_NAME);
    cr_assert_str_neq(one, other);
}

Test(observe_clean, a_cut_splits_no_character)
{
    auto_free char *cut = cut_middle("ééééééééé", 17);
    cr_assert_str_eq(cut, "éé\n[...]\néé");
}
