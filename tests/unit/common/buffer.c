#include "common/buffer.h"

#include <criterion/criterion.h>

Test(buffer, format_keeps_a_nul_that_separates_fields)
{
    auto_buffer struct buffer buffer = {0};
    buffer_format(&buffer, "%s%c%s%c", "a", '\0', "b", '\0');
    cr_assert_eq(buffer.length, 4);
    cr_assert_arr_eq(buffer.data, "a\0b\0", 4);
}
