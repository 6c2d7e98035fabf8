#include "common/glob.h"

#include "tests/support/shell.h"

TestSuite(glob, .timeout = 30);

/* The caller frees it. */
static char *repeated(const char *start, const char *piece, size_t times, const char *end)
{
    struct buffer text = {0};
    buffer_add_text(&text, start);
    while (times--)
        buffer_add_text(&text, piece);
    buffer_add_text(&text, end);
    return buffer_take(&text);
}

Test(glob, crosses_directories_only_with_two_stars_of_their_own)
{
    cr_assert(glob_matches("a/**/b", "a/b"));
    cr_assert(glob_matches("a/**/b", "a/x/y/b"));
    cr_assert(glob_matches("a/**", "a/x/y"));
    cr_assert_not(glob_matches("a/**", "a"));
    cr_assert_not(glob_matches("a/*/b", "a/x/y/b"));
    cr_assert_not(glob_matches("a/x**/b", "a/x/y/b"));
    cr_assert_not(glob_matches("a?b", "a/b"));
    cr_assert_not(glob_matches("a[!x]b", "a/b"));
}

Test(glob, matches_nothing_when_malformed)
{
    cr_assert_not(glob_matches("a\\", "a\\"));
    cr_assert_not(glob_matches("a\\", "a"));
    cr_assert_not(glob_matches("[a", "[a"));
    cr_assert_not(glob_matches("[a-", "a"));
    cr_assert_not(glob_matches("[![:bogus:]]", "a"));
}

Test(glob, is_quick_on_patterns_made_to_backtrack)
{
    auto_free char *name = repeated("", "a", 255, "");
    auto_free char *deep = repeated("", "a/", 2000, "a");
    auto_free char *stars = repeated("", "*a", 100, "b");
    auto_free char *directories = repeated("", "**/*a*/", 500, "b");
    auto_free char *empty_directories = repeated("", "**/", 300000, "b");
    auto_free char *classes = repeated("[", "[:", 500000, "x]");
    cr_assert_not(glob_matches(stars, name));
    cr_assert_not(glob_matches(directories, deep));
    cr_assert_not(glob_matches(empty_directories, deep));
    cr_assert_not(glob_matches(classes, "a"));
}
