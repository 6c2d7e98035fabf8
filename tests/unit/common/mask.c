#include "common/mask.h"

#include <stdlib.h>
#include <string.h>

#include "tests/support/shell.h"

Test(mask, takes_the_longest_secret_at_each_place)
{
    const struct strings secrets = {(char *[]){"abcd", "abcdef", NULL}, 2};
    auto_free char *masked = mask_text(&secrets, "abc abcd abcde abcdef aabcd abc");
    expect_text(masked, "abc [masked] [masked]e [masked] a[masked] abc");
}

Test(mask, any_split_of_a_stream_gives_the_same_text)
{
    const struct strings secrets = {(char *[]){"abab", "ababba", "bbb", NULL}, 3};
    unsigned seed = 1;
    for (int round = 0; round < 2000; round++) {
        char text[41] = {0};
        for (size_t i = 0; i + 1 < sizeof(text); i++)
            text[i] = "ab "[rand_r(&seed) % 5 / 2];
        struct mask mask = {.secrets = &secrets};
        auto_buffer struct buffer out = {0};
        for (size_t at = 0, size; text[at]; at += size) {
            size = strnlen(text + at, 1 + (size_t)rand_r(&seed) % 5);
            mask_add(&mask, text + at, size, &out);
        }
        mask_end(&mask, &out);
        auto_free char *whole = mask_text(&secrets, text);
        expect_text(buffer_text(&out), whole);
        cr_assert_not(mask_finds(&secrets, "", 0) || strstr(whole, "abab") || strstr(whole, "bbb"));
        cr_assert_eq(mask.found, mask_finds(&secrets, text, strlen(text)));
    }
}

Test(mask, knows_a_secret_in_json_and_line_by_line)
{
    auto_strings struct strings secrets = {0};
    secrets_add(&secrets, "-----BEGIN A PRIVATE THING-----\n0123456789abcdef0123456789\nend\n");
    secrets_add(&secrets, "say \"x\"");
    auto_free char *masked =
        mask_text(&secrets, "> 0123456789abcdef0123456789 end \"say \\\"x\\\"\"");
    expect_text(masked, "> [masked] end \"[masked]\"");
}
