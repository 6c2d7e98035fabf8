#include "policy/notes.h"

#include <criterion/criterion.h>

#include "common/text.h"

static void expect_class(const char *note, bool is_task, const char *expected)
{
    auto_free char *rationale = NULL;
    const char *found = note_classify(note, is_task, &rationale);
    cr_expect_str_eq(found, expected, "%s: %s, as %s", note, found, rationale);
    cr_expect(text_among(found, memory_classes) && *rationale);
}

Test(notes, wording_gives_the_class)
{
    static const char *const cases[][2] = {
        {"Never push to main", "not_to_do"},
        {"- please DON’T edit vendor/", "not_to_do"},
        {"It is generated; do not touch it", "not_to_do"},
        {"Tests must not use the network", "not_to_do"},
        {"We prefer tabs", "durable_preference"},
        {"Always run the formatter", "durable_preference"},
        {"Use pnpm", "durable_preference"},
        {"Migrations need approval from the data team", "policy_hint"},
        {"Allow network access to the mirror", "policy_hint"},
        {"We use PostgreSQL 15", "project_fact"},
        {"The API lives in services/api", "project_fact"},
        {"Nevertheless the stopwatch is in C", "project_fact"},
        {"TODO: never block in the handler", "todo"},
        {"Upgrade the parser", "todo"},
        {"Don't forget the changelog", "reminder"},
        {"The certificate expires in March", "reminder"},
        {"The login test seems flaky", "observation"},
        {"I don't know why it hangs", "observation"},
        {"日本語のメモ", "observation"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        expect_class(cases[i][0], false, cases[i][1]);
}

Test(notes, a_task_is_work_unless_it_forbids_or_has_a_time)
{
    expect_class("The parser is slow", true, "todo");
    expect_class("Rotate the logs on Friday", true, "reminder");
    expect_class("Do not release yet", true, "not_to_do");
}

static bool say_the_same(const char *one, const char *other)
{
    auto_free char *left = note_key(one);
    auto_free char *right = note_key(other);
    return text_is(left, right);
}

Test(notes, only_case_spacing_and_punctuation_are_ignored)
{
    static const char *const same[][2] = {
        {"Never push to main.", "never  push\nto MAIN!"},
        {"Don't rebase", "don’t rebase"},
        {"ÉVITER les tabs", "éviter\u00a0les tabs"},
        {"- Use `make`", "use make"},
    };
    static const char *const different[][2] = {
        {"Use C", "Use C++"},
        {"x < 1", "x > 1"},
        {"Set it to -1", "Set it to 1"},
        {"Wait 1.5 s", "Wait 15 s"},
        {"a != b", "a = b"},
        {"日本", "中国"},
        {"???", "!!!"},
        {"Ignore .env", "Ignore env"},
        {"Run git push -f", "Run git push f"},
        {"Build in ../out", "Build in ./out"},
        {"Run git branch -d", "Run git branch -D"},
        {"-d deletes a branch", "-D deletes a branch"},
    };
    for (size_t i = 0; i < LENGTH(same); i++)
        cr_expect(say_the_same(same[i][0], same[i][1]), "%s", same[i][0]);
    for (size_t i = 0; i < LENGTH(different); i++)
        cr_expect_not(say_the_same(different[i][0], different[i][1]), "%s", different[i][0]);
}

Test(notes, tidying_drops_a_bom_and_carriage_returns)
{
    auto_free char *note = note_tidy("\xef\xbb\xbf one\r\ntwo \r\n");
    cr_assert_str_eq(note, "one\ntwo");
}
