#include "policy/landing.h"

#include "tests/support/shell.h"

Test(landing_patterns, match_a_name_at_any_depth)
{
    cr_assert(landing_pattern_matches("*.md", "README.md"));
    cr_assert(landing_pattern_matches("*.md", "a/b/c.md"));
    cr_assert(landing_pattern_matches("NEWS", "a/NEWS"));
    cr_assert_not(landing_pattern_matches("/*.md", "a/c.md"));
    cr_assert_not(landing_pattern_matches("*.md", "x.md/install.sh"));
}

Test(landing_patterns, cover_a_folder_only_from_the_top)
{
    cr_assert(landing_pattern_matches("docs", "docs/a/b"));
    cr_assert(landing_pattern_matches("docs/", "docs/a/b"));
    cr_assert(landing_pattern_matches("/docs/api", "docs/api/b"));
    cr_assert(landing_pattern_matches("**/docs/", "src/docs/b"));
    cr_assert_not(landing_pattern_matches("docs", "src/docs/b"));
    cr_assert_not(landing_pattern_matches("docs/", "src/docs/b"));
    cr_assert_not(landing_pattern_matches("docs/", "docs"));
    cr_assert_not(landing_pattern_matches("docs", "docs2/b"));
    cr_assert_not(landing_pattern_matches("/", "a"));
}

Test(landing_patterns, cross_folders_only_with_two_stars)
{
    cr_assert(landing_pattern_matches("docs/*", "docs/a"));
    cr_assert_not(landing_pattern_matches("docs/*", "docs/a/b"));
    cr_assert(landing_pattern_matches("docs/**", "docs/a/b"));
    cr_assert(landing_pattern_matches("docs/**/*.md", "docs/b.md"));
}

static bool accepted(const char *pattern)
{
    auto_error struct error err = {0};
    return landing_pattern_check("artifact", pattern, &err) == 0 || !err.usage;
}

Test(landing_patterns, are_refused_if_they_cannot_match_what_they_seem_to)
{
    const char *const bad[] = {"",   "/",   "./docs", "../x",      "a//b",
                               "!a", "[ab", "a\\",    "[[:odd:]]", "docs/**.md"};
    const char *const good[] = {"docs/", "/docs", "**/*.md", "[a-z]?.txt", ".github/*", "\\!a"};
    for (size_t i = 0; i < LENGTH(bad); i++)
        cr_expect_not(accepted(bad[i]), "%s", bad[i]);
    for (size_t i = 0; i < LENGTH(good); i++)
        cr_expect(accepted(good[i]), "%s", good[i]);
}
