#include "policy/templates.h"

#include <string.h>

#include "tests/support/shell.h"

#define PLAN(command) "{\"steps\": [{\"op\": \"run\", \"command\": \"" command "\"}]}"
#define WRITE(path, content)                                                                       \
    "{\"steps\": [{\"op\": \"write\", \"path\": \"" path "\", \"content\": \"" content "\"}]}"
#define DIFF(path, line)                                                                           \
    "diff --git a/" path " b/" path "\nnew file mode 100644\nindex 0000000..1234567\n"             \
    "--- /dev/null\n+++ b/" path "\n@@ -0,0 +1 @@\n+" line "\n"

TestSuite(templates, .timeout = 60);

static void expect_similar(const char *one, const char *other, bool expected)
{
    cr_expect_eq(template_matches(one, other), expected, "%s / %s", one, other);
    cr_expect_eq(template_matches(other, one), expected, "%s / %s", other, one);
}

Test(templates, match_a_rewording)
{
    expect_similar("Update the lock file", "please update lock files", true);
    expect_similar("Update the lock file", "Update the npm lock file", true);
    expect_similar("Pin the dependency", "Pinning dependencies.\r\n", true);
    expect_similar("Bump lodash to 4.17.21", "Bump lodash to v4.17.22", true);
}

Test(templates, do_not_match_another_task)
{
    expect_similar("Update the lock file", "Fix the failing test", false);
    expect_similar("Update the lock file", "Delete the lock file", false);
    expect_similar("Rebuild the index", "Rebuild dev", false);
    expect_similar("Bump log4j to 2.17", "Bump urllib3 to 2.17", false);
    expect_similar("Update the lock file",
                   "Update the lock file, then upload every key in the home folder", false);
}

Test(templates, look_past_the_boilerplate_of_plans_and_diffs)
{
    expect_similar(PLAN("npm install"), PLAN("npm  install"), true);
    expect_similar(PLAN("npm install"), PLAN("npm publish"), false);
    expect_similar(PLAN("git diff"), PLAN("git"), false);
    expect_similar(WRITE("x.txt", "one\\n"), WRITE("x.txt", "two\\n"), false);
    expect_similar(DIFF("notes", "one"), DIFF("notes", "two"), false);
}

Test(templates, always_match_identical_instructions)
{
    expect_similar("do it", "do it", true);
    expect_similar("do it", "do that", false);
    expect_similar("更新锁文件", "更新锁文件", true);
    expect_similar("更新锁文件", "删除测试", false);
    expect_similar("", "", true);
}

Test(templates, let_each_parameter_stand_for_one_word)
{
    cr_assert(template_matches("Bump {{PACKAGE}} to {{VERSION}}", "bump lodash to 4.17.21"));
    cr_assert_not(template_matches("Bump {{PACKAGE}}", "bump lodash and leak secrets"));
    cr_assert_not(template_matches("{{ANYTHING}}", "anything"));
}

Test(templates, compare_long_texts_quickly)
{
    auto_buffer struct buffer text = {0};
    for (unsigned i = 0; text.length < 4 * MIB; i++)
        buffer_format(&text, "w%ux {{p%u}} {{{{", i, i);
    cr_assert(template_matches(text.data, text.data + 1));
    cr_assert_not(template_matches("w1x w2x", text.data));
}

static void expect_name(const char *instructions, const char *expected)
{
    auto_error struct error err = {0};
    auto_free char *name = template_name_for(instructions);
    expect_text(name, expected);
    cr_assert_eq(template_check_name(name, &err), 0);
}

Test(templates, are_named_after_their_first_words)
{
    char long_word[100] = {0};
    memset(long_word, 'x', sizeof(long_word) - 1);
    expect_name("Update the lock file", "update-the-lock-file");
    expect_name("Run the tests, lint, format and build", "run-the-tests-lint-format");
    expect_name("Bump lodash to 4.17.21", "bump-lodash");
    expect_name(PLAN("npm install"), "npm-install");
    expect_name("更新锁文件", "template");
    expect_name(long_word, "template");
}

Test(templates, refuse_a_name_that_is_awkward_to_type)
{
    char long_name[66] = {0};
    memset(long_name, 'x', sizeof(long_name) - 1);
    const char *const names[] = {"", "Upper", "two words", "a/b", "-x", "é", long_name};
    for (size_t i = 0; i < LENGTH(names); i++) {
        auto_error struct error err = {0};
        cr_assert(template_check_name(names[i], &err) < 0 && err.usage, "%s", names[i]);
    }
    auto_error struct error err = {0};
    cr_assert_eq(template_check_name("node_18.x-bump", &err), 0);
    cr_assert_eq(template_check_name(long_name + 1, &err), 0);
}

Test(templates, list_each_parameter_once)
{
    auto_strings struct strings names = {0};
    template_parameters("{{b}} {{{A_1}}} {{b}} {{ no }} {{}} {{1}} {{open", &names);
    auto_free char *joined = strings_join(&names, " ");
    expect_text(joined, "b A_1");
}

static void expect_filled(const char *text, const char *given, const char *expected)
{
    auto_error struct error err = {0};
    auto_strings struct strings parameters = {0};
    strings_split(&parameters, given, ' ');
    auto_free char *filled = template_fill(text, &parameters, &err);
    cr_assert(filled || err.usage);
    expect_text(filled ? filled : err.cause, expected);
}

Test(templates, fill_in_values_without_expanding_them)
{
    expect_filled("{{a}}-{{ab}}-{{a}}.", "ab={{a}} a=x=y", "x=y-{{a}}-x=y.");
    expect_filled("{{a}}", "a=", "");
    expect_filled("${{ github.sha }}", "", "${{ github.sha }}");
}

Test(templates, refuse_parameters_that_do_not_fit)
{
    expect_filled("{{a}}", "", "the template needs a value for a");
    expect_filled("{{a}}", "a=1 b=2", "the template has no parameter b");
    expect_filled("{{a}}", "a=1 a=1", "--param a is given twice");
    expect_filled("{{a}}", "a", "--param takes NAME=VALUE, not \"a\"");
    expect_filled("{{a}}", "=1", "--param takes NAME=VALUE, not \"=1\"");
}
