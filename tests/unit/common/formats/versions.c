#include "common/formats/versions.h"

#include <criterion/criterion.h>

#include "tests/unit/common/formats/git/dice.h"

static void expect_ascending(enum ecosystem ecosystem, const char *list)
{
    auto_strings struct strings versions = {0};
    strings_split(&versions, list, ' ');
    for (size_t i = 0; i < versions.count; i++) {
        const char *one = versions.items[i];
        cr_assert(version_valid(ecosystem, one), "%s", one);
        for (size_t j = i + 1; j < versions.count; j++)
            cr_assert(version_compare(ecosystem, one, versions.items[j]) < 0, "%s, %s", one,
                      versions.items[j]);
    }
}

Test(versions, orders_python_versions)
{
    expect_ascending(ECOSYSTEM_PYPI,
                     "0.dev0 0 0.0.1 0.9 1.0.dev2 1.0.dev10 1.0a1.dev1 1.0a1 1.0a1.post1 1.0b2 "
                     "1.0rc1 1.0 1.0+a 1.0+a.b 1.0+a.1 1.0+ab 1.0+2 1.0+10 1.0.post0.dev1 "
                     "1.0.post0 1.0.0.1 1.10 99999999999999999999999 1!0.1");
}

Test(versions, orders_semantic_versions)
{
    expect_ascending(ECOSYSTEM_NPM, "0.0.0-0 0.0.0 1.0.0-2 1.0.0-10 1.0.0-1a 1.0.0-B 1.0.0-a "
                                    "1.0.0-a.1 1.0.0-a.b 1.0.0-a-b 1.0.0 1.9.0 1.10.0 "
                                    "18446744073709551616.0.0 18446744073709551617.0.0");
    expect_ascending(ECOSYSTEM_GO, "v0.0.0-20190101000000-ffffffffffff "
                                   "0.0.0-20200101000000-000000000abc v1.2.3 "
                                   "v1.2.4-0.20200101000000-abcdefabcdef v1.2.4-rc.1 1.2.4 "
                                   "v2.0.0+incompatible");
}

Test(versions, spellings_share_a_normal_form)
{
    static const struct {
        enum ecosystem ecosystem;
        const char *given, *normal;
    } cases[] = {
        {ECOSYSTEM_PYPI, " V0!01.0-ALPHA.2_r-dev+Ab_01 ", "1.0a2.post0.dev0+ab.1"},
        {ECOSYSTEM_PYPI, "1.0-3", "1.0.post3"},
        {ECOSYSTEM_PYPI, "2!1preview", "2!1rc0"},
        {ECOSYSTEM_NPM, "v4.17", "4.17.0"},
        {ECOSYSTEM_GO, "17.03.0+incompatible", "v17.3.0+incompatible"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        auto_free char *normal = version_normalise(cases[i].ecosystem, cases[i].given);
        cr_assert_str_eq(normal, cases[i].normal);
    }
    cr_assert_eq(version_compare(ECOSYSTEM_PYPI, "1", "1.0.0"), 0);
    cr_assert_eq(version_compare(ECOSYSTEM_CRATES, "1.0.0+a", "1.0.0+b"), 0);
}

Test(versions, refuses_what_is_not_one_version)
{
    static const char *const python[] = {"", "1.", "1.*", ">=1", "1.0+", "1.0a1b1", "1!", "x"};
    static const char *const semantic[] = {"",       "1.2",      "01.2.3", "1.2.3-01",
                                           "1.2.3-", "1.2.3+a.", "^1.2.3", "1.2.3.4"};
    for (size_t i = 0; i < LENGTH(python); i++)
        cr_assert_not(version_valid(ECOSYSTEM_PYPI, python[i]), "%s", python[i]);
    for (size_t i = 0; i < LENGTH(semantic); i++)
        cr_assert_not(version_valid(ECOSYSTEM_NPM, semantic[i]), "%s", semantic[i]);
}

Test(versions, knows_major_bumps_and_prereleases)
{
    cr_assert(version_bump_is_major(ECOSYSTEM_NPM, "0.1.9", "0.2.0"));
    cr_assert(version_bump_is_major(ECOSYSTEM_GO, "v1.9.0", "v2.0.0+incompatible"));
    cr_assert(version_bump_is_major(ECOSYSTEM_PYPI, "1.0", "1!1.0"));
    cr_assert_not(version_bump_is_major(ECOSYSTEM_CRATES, "0.1.0", "0.1.9"));
    cr_assert_not(version_bump_is_major(ECOSYSTEM_NPM, "1.1.0", "1.9.0"));
    cr_assert_not(version_bump_is_major(ECOSYSTEM_PYPI, "0", "0.2"));
    cr_assert(version_is_prerelease(ECOSYSTEM_PYPI, "1.0.post1.dev1"));
    cr_assert_not(version_is_prerelease(ECOSYSTEM_PYPI, "1.0.post1"));
    cr_assert_not(version_is_prerelease(ECOSYSTEM_NPM, "1.0.0+a-b"));
}

Test(versions, names_follow_their_ecosystem)
{
    static const char *const expected[ECOSYSTEM_COUNT] = {"a-b-c", "A_-b.C", "A_-b.C", "a--b.c"};
    for (enum ecosystem ecosystem = 0; ecosystem < ECOSYSTEM_COUNT; ecosystem++) {
        auto_free char *name = package_normalise(ecosystem, "A_-b.C");
        cr_assert_str_eq(name, expected[ecosystem]);
    }
}

Test(versions, normalising_any_text_keeps_its_place)
{
    static const char *const pieces[] = {".", ".0", ".1", "0",    "12",  "-", "+",
                                         "a", "RC", "_",  "post", "dev", "!"};
    struct dice dice = dice_new();
    size_t readable = 0;
    for (int round = 0; round < 20000; round++) {
        enum ecosystem ecosystem = dice_roll(&dice, ECOSYSTEM_COUNT);
        auto_buffer struct buffer text = {0};
        buffer_add_text(&text, "1");
        dice_text(&dice, pieces, LENGTH(pieces), 6, &text);
        auto_free char *once = version_normalise(ecosystem, text.data);
        auto_free char *twice = version_normalise(ecosystem, once);
        if (!text_is(once, twice) || version_compare(ecosystem, text.data, once) != 0)
            cr_assert_fail("%s became %s, then %s", text.data, once, twice);
        readable += version_readable(ecosystem, text.data);
    }
    cr_assert_gt(readable, 2000);
}

Test(versions, numbers_of_any_length_sort_by_value)
{
    struct dice dice = dice_new();
    for (int round = 0; round < 500; round++) {
        enum ecosystem ecosystem = dice_roll(&dice, ECOSYSTEM_COUNT);
        int zeros = (int)dice_roll(&dice, 300) + 1, more = (int)dice_roll(&dice, 100) + 1;
        auto_free char *smaller = format("1.9%0*d.7", zeros, 0);
        auto_free char *larger = format("1.1%0*d.0", zeros + more, 0);
        cr_assert_lt(version_compare(ecosystem, smaller, larger), 0);
    }
}

Test(versions, a_loose_prerelease_is_normalised_to_a_valid_one)
{
    auto_free char *normal = version_normalise(ECOSYSTEM_NPM, "1.02-rc.007.0a+01");
    cr_assert_str_eq(normal, "1.2.0-rc.7.0a+01");
}
