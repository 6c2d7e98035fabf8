#include "common/formats/git/attributes.h"

#include <string.h>

#include "common/utf8.h"
#include "tests/support/shell.h"
#include "tests/unit/common/formats/git/dice.h"

#define auto_attributes cleanup(attributes_free)
#define ROUNDS 8
#define CASES_PER_ROUND 25
#define PATHS_PER_CASE 30

SCRATCH_SUITE(attributes);

typedef struct attribute_file *parser(const char *directory, const char *text, size_t length,
                                      const struct attribute_file *parent);

static struct conversion lookup_in(const char *text, const char *path)
{
    auto_attributes struct attribute_file *file = attributes_parse("", text, strlen(text), NULL);
    struct conversion conversion = attributes_lookup(file, path);
    conversion.encoding = conversion.encoding ? scratch_text("%s", conversion.encoding) : NULL;
    conversion.filter = conversion.filter ? scratch_text("%s", conversion.filter) : NULL;
    return conversion;
}

static void add_random_line(struct dice *dice, struct buffer *text)
{
    static const char *const heads[] = {
        "[attr]m",     "[attr]n",    "[attr]o",  "[attr]binary",
        "[attr]ident", "[attr]",     "[attr]-m", "\"[attr] m\"",
        "*",           "*",          " \t*",     "\"*\"",
        "\"*",         "\"\\141*\"", "\"*\\t\"", "\"\\q\"",
        "\"a\\000b\"", "\"* *\"",
    };
    static const char *const words[] = {
        " m",        " n",        " o",         " -m",      " !n",         " o=1",       " binary",
        " -binary",  " ident",    " -ident",    " !ident",  " ident=1",    " filter",    " -filter",
        " filter=a", " filter=b", "\tfilter=c", " filter=", " filter=d=e", " !filter=f", " other",
    };
    static const char *const faults[] = {" b:d", " --x",    " =", " -",
                                         " #",   "@ ident", "\r", "ident"};
    if (dice_roll(dice, 2))
        buffer_add_text(text, dice_pick(dice, heads));
    else
        dice_pattern(dice, text);
    if (!dice_roll(dice, 12))
        dice_text(dice, faults, LENGTH(faults), 1, text);
    dice_text(dice, words, LENGTH(words), 3, text);
    buffer_add_text(text, dice_roll(dice, 4) ? "\n" : "\r\n");
}

static struct attribute_file *put_random_rules(struct dice *dice, parser *parse,
                                               const char *directory, size_t lines,
                                               const struct attribute_file *parent)
{
    auto_buffer struct buffer text = {0};
    buffer_add_text(&text, dice_roll(dice, 6) ? "" : UTF8_BOM);
    while (lines--)
        add_random_line(dice, &text);
    put_bytes(scratch_text("./%s/.gitattributes", directory), text.data, text.length);
    return parse(directory, text.data, text.length, parent);
}

static const char *describe(bool ident, const char *filter)
{
    return scratch_text("ident %d, filter %s", ident, filter ? filter : "(none)");
}

/* Git answers with a path, a name and a value for each of the two attributes. */
static const char *describe_answer(char *const *fields)
{
    static const char *const states[] = {"set", "unset", "unspecified", NULL};
    return describe(text_is(fields[2], "set"), text_among(fields[5], states) ? NULL : fields[5]);
}

static void compare_round(struct dice *dice, parser *parse, const char *command)
{
    auto_strings struct strings paths = {0}, ours = {0}, theirs = {0};
    auto_attributes struct attribute_file *root = put_random_rules(dice, parse, "", 16, NULL);
    for (int i = 0; i < CASES_PER_ROUND; i++) {
        auto_attributes struct attribute_file *outer =
            put_random_rules(dice, parse, scratch_text("%d", i), 5, root);
        auto_attributes struct attribute_file *inner =
            put_random_rules(dice, parse, scratch_text("%d/a", i), 2, outer);
        for (int j = 0; j < PATHS_PER_CASE; j++) {
            auto_free char *below = dice_path(dice);
            const char *path = scratch_text("%d/%s", i, below);
            struct conversion conversion = attributes_lookup(inner, path);
            strings_add(&paths, path);
            strings_add(&ours, describe(conversion.ident, conversion.filter));
        }
    }
    ask_git(command, &paths, &theirs);
    cr_assert_eq(theirs.count, 6 * paths.count);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i], *answer = describe_answer(theirs.items + 6 * i);
        if (!text_is(ours.items[i], answer))
            cr_assert_fail("\"%s\" has %s, not %s, under:\n%s", path, answer, ours.items[i],
                           sh("find .gitattributes %.*s -type f | xargs tail -n +1 | cat -A",
                              (int)strcspn(path, "/"), path)
                               .out);
    }
}

Test(attributes, agree_with_git_on_random_files)
{
    struct dice dice = dice_new();
    sh_ok("git init -q");
    for (int round = 0; round < ROUNDS; round++)
        compare_round(&dice, attributes_parse, "git check-attr -z --stdin ident filter");
}

Test(attributes, agree_with_git_on_random_blobs)
{
    struct dice dice = dice_new();
    sh_ok("git init -q");
    for (int round = 0; round < ROUNDS / 2; round++)
        compare_round(&dice, attributes_parse_blob,
                      "git add -A && git check-attr --cached -z --stdin ident filter");
}

Test(attributes, skip_an_overlong_line_where_git_does)
{
    sh_ok("git init -q");
    for (int length = 2046; length <= 2048; length++) {
        const char *text = scratch_text("%-*s\r\n", length, "a ident");
        put(".gitattributes", text);
        auto_attributes struct attribute_file *blob =
            attributes_parse_blob("", text, strlen(text), NULL);
        cr_assert_eq(lookup_in(text, "a").ident,
                     text_ends(sh_ok("git check-attr ident a"), ": set"));
        cr_assert_eq(attributes_lookup(blob, "a").ident,
                     text_ends(sh_ok("git add -A && git check-attr --cached ident a"), ": set"));
    }
}

Test(attributes, know_binary_without_a_file_at_the_root)
{
    static const char text[] = "* text\n*.png binary";
    auto_attributes struct attribute_file *file = attributes_parse("a", text, strlen(text), NULL);
    cr_assert_eq(attributes_lookup(file, "a/b.png").line_ends, LINE_ENDS_KEPT);
    cr_assert_eq(attributes_lookup(file, "a/b.txt").line_ends, LINE_ENDS_TEXT);
}

Test(attributes, take_macros_only_from_the_root)
{
    static const char text[] = "[attr]m ident\n* m";
    auto_attributes struct attribute_file *file = attributes_parse("a", text, strlen(text), NULL);
    cr_assert_not(attributes_lookup(file, "a/b").ident);
    cr_assert(lookup_in(text, "a/b").ident);
}

Test(attributes, follow_a_long_cycle_of_macros_once)
{
    auto_buffer struct buffer text = {0};
    for (int i = 0; i < 35000; i++)
        buffer_format(&text, "[attr]%x %x %x\n", i, i + 1, i + 1);
    buffer_format(&text, "[attr]%x ident 0\n* 0\n", 35000);
    cr_assert(lookup_in(text.data, "a").ident);
}

Test(attributes, name_an_encoding_only_if_it_converts)
{
    expect_text(lookup_in("* working-tree-encoding=UTF-16", "a").encoding, "UTF-16");
    expect_text(lookup_in("* working-tree-encoding", "a").encoding, "");
    cr_assert_null(lookup_in("* working-tree-encoding=utf8", "a").encoding);
    cr_assert_null(lookup_in("* working-tree-encoding=", "a").encoding);
    cr_assert_null(lookup_in("* -working-tree-encoding", "a").encoding);
}

Test(attributes, convert_nothing_without_rules)
{
    auto_attributes struct attribute_file *empty = attributes_parse("", NULL, 0, NULL);
    struct conversion unruled = attributes_lookup(empty, "a"), bare = attributes_lookup(NULL, "a");
    struct conversion filtered = lookup_in("* filter=lfs -text", "a");
    cr_assert_not(conversion_is_active(&unruled));
    cr_assert_not(conversion_is_active(&bare));
    cr_assert_not(conversion_is_active(&filtered));
    expect_text(filtered.filter, "lfs");
}
