#include "common/formats/git/ignore.h"

#include <fcntl.h>
#include <string.h>

#include "common/file.h"
#include "common/utf8.h"
#include "tests/support/shell.h"
#include "tests/unit/common/formats/git/dice.h"

#define auto_ignore cleanup(ignore_free)
#define CASES 300
#define PATHS_PER_CASE 40

SCRATCH_SUITE(ignore);

static bool ignores(const char *text, const char *path)
{
    auto_ignore struct ignore_file *file = ignore_parse("", text, strlen(text), NULL);
    return ignore_matches(file, path, false);
}

/* Paths, and our verdict on each, to hold against git's. */
struct verdicts {
    struct strings paths;
    struct strings ignored;
};

static bool is_directory(const char *path)
{
    auto_close int directory = directory_open(AT_FDCWD, path);
    return directory >= 0;
}

/* Judges as a walk of the tree would: all below an ignored directory is ignored. */
static void judge(struct verdicts *verdicts, const struct ignore_file *file, const char *path)
{
    bool ignored = ignore_matches(file, path, is_directory(path));
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        auto_free char *above = copy_span(path, (size_t)(slash - path));
        ignored |= ignore_matches(file, above, true);
    }
    strings_add(&verdicts->paths, path);
    if (ignored)
        strings_add(&verdicts->ignored, path);
}

static void expect_git_agrees(struct verdicts *verdicts)
{
    auto_strings struct strings theirs = {0};
    ask_git("git check-ignore -z --stdin --no-index", &verdicts->paths, &theirs);
    strings_sort(&theirs);
    strings_sort(&verdicts->ignored);
    strings_each (path, &verdicts->paths) {
        bool ignored = strings_has_sorted(&theirs, path);
        if (ignored != strings_has_sorted(&verdicts->ignored, path))
            cr_assert_fail("git %s \"%s\" under:\n%s", ignored ? "ignores" : "keeps", path,
                           sh("find %.*s -name .gitignore | xargs tail -v | cat -A",
                              (int)strcspn(path, "/"), path)
                               .out);
    }
    cr_assert(theirs.count > 0 && theirs.count < verdicts->paths.count);
    strings_free(&verdicts->paths);
    strings_free(&verdicts->ignored);
}

static struct ignore_file *put_rules(const char *directory, const char *text, size_t length,
                                     const struct ignore_file *parent)
{
    put_bytes(scratch_text("%s/.gitignore", directory), text, length);
    return ignore_parse(directory, text, length, parent);
}

static struct ignore_file *put_random_rules(struct dice *dice, const char *directory,
                                            const struct ignore_file *parent)
{
    static const char *const endings[] = {"\n", "\n", "\n", "\r\n", "  \n", "/\n", ""};
    auto_buffer struct buffer text = {0};
    buffer_add_text(&text, dice_roll(dice, 8) ? "" : UTF8_BOM);
    for (size_t lines = 1 + dice_roll(dice, 5); lines > 0; lines--) {
        buffer_add_text(&text, dice_roll(dice, 4) ? "" : "!");
        dice_pattern(dice, &text);
        buffer_add_text(&text, dice_pick(dice, endings));
    }
    return put_rules(directory, text.data, text.length, parent);
}

Test(ignore, agrees_with_git_on_random_rules)
{
    struct dice dice = dice_new();
    struct verdicts verdicts = {0};
    sh_ok("git init -q");
    for (int i = 0; i < CASES; i++) {
        auto_ignore struct ignore_file *outer =
            put_random_rules(&dice, scratch_text("%d", i), NULL);
        auto_ignore struct ignore_file *inner =
            put_random_rules(&dice, scratch_text("%d/a", i), outer);
        for (int j = 0; j < PATHS_PER_CASE; j++) {
            auto_free char *path = dice_path(&dice);
            judge(&verdicts, inner, scratch_text("%d/%s", i, path));
        }
    }
    expect_git_agrees(&verdicts);
}

Test(ignore, agrees_with_git_on_every_byte_in_every_kind_of_set)
{
    static const char *const sets[] = {
        "[:alnum:]",  "[:alpha:]", "[:blank:]", "[:cntrl:]",   "[:digit:]",   "[:graph:]",
        "[:lower:]",  "[:print:]", "[:punct:]", "[:space:]",   "[:upper:]",   "[:xdigit:]",
        "![:alpha:]", "a-c-e",     "--0",       "]-a",         "\\a-\\c",     "z-a",
        "[:",         "[::]",      "[:a",       "[:digit:]-a", "0-[:digit:]", "~-\xf0",
    };
    struct verdicts verdicts = {0};
    sh_ok("git init -q");
    for (size_t i = 0; i < LENGTH(sets); i++) {
        const char *text = scratch_text("x[%s]", sets[i]);
        auto_ignore struct ignore_file *file =
            put_rules(scratch_text("%zu", i), text, strlen(text), NULL);
        for (int byte = 1; byte < 256; byte++) {
            if (byte != '/')
                judge(&verdicts, file, scratch_text("%zu/x%c", i, byte));
        }
    }
    expect_git_agrees(&verdicts);
}

Test(ignore, lets_a_deeper_file_take_a_path_back)
{
    auto_ignore struct ignore_file *root = ignore_parse("", "*.log", 5, NULL);
    auto_ignore struct ignore_file *sub = ignore_parse("sub", "!keep.log", 9, root);
    cr_assert_not(ignore_matches(sub, "sub/keep.log", false));
    cr_assert(ignore_matches(sub, "sub/other.log", false));
    cr_assert(ignore_matches(sub, "subway/keep.log", false));
}

Test(ignore, anchors_a_pattern_that_has_a_slash_before_its_end)
{
    cr_assert(ignores("/a", "a"));
    cr_assert_not(ignores("/a", "b/a"));
    cr_assert_not(ignores("a/b", "c/a/b"));
    cr_assert(ignores("a", "b/a"));
}

Test(ignore, lets_two_stars_after_the_literal_start_cross_directories)
{
    cr_assert(ignores("a**/b", "ax/y/b"));
    cr_assert_not(ignores("?**/b", "ax/y/b"));
}

Test(ignore, keeps_a_final_slash_for_directories)
{
    auto_ignore struct ignore_file *file = ignore_parse("", "build/", 6, NULL);
    cr_assert(ignore_matches(file, "a/build", true));
    cr_assert_not(ignore_matches(file, "a/build", false));
}

Test(ignore, trims_only_unescaped_spaces)
{
    cr_assert(ignores("a  \r\n", "a"));
    cr_assert(ignores("a\\  \n", "a "));
    cr_assert(ignores("a\\\\ \n", "a\\"));
    cr_assert_not(ignores("a\t\n", "a"));
}

Test(ignore, ignores_nothing_without_rules)
{
    auto_ignore struct ignore_file *empty = ignore_parse("", NULL, 0, NULL);
    cr_assert_not(ignore_matches(empty, "a", false));
    cr_assert_not(ignore_matches(NULL, "a", false));
}
