#include "common/formats/yaml.h"

#include <string.h>

#include "tests/support/shell.h"

SCRATCH_SUITE(yaml);

/* The JSON, or the error. */
static const char *converted(const char *text)
{
    auto_error struct error err = {0};
    auto_json cJSON *json = yaml_to_json(text, strlen(text), &err);
    return json ? field(json, "") : scratch_text("%s", err.cause);
}

Test(yaml, scalars_follow_the_core_schema)
{
    expect_text(converted("[1, -2.5, 1e3, 0x1f, 0o17, true, False, ~, null, no, on, 1.2.3, 1_0]"),
                "[1,-2.5,1000,31,15,true,false,null,null,\"no\",\"on\",\"1.2.3\",\"1_0\"]");
    expect_text(converted("['1', \"true\", !!str 2, !!int '3', '']"),
                "[\"1\",\"true\",\"2\",3,\"\"]");
}

Test(yaml, takes_a_file_as_editors_save_it)
{
    expect_text(
        converted("\xef\xbb\xbf---\r\n# note\r\na: |\r\n  x\r\n  y\r\nb:\r\n- c  \r\n...\r\n"),
        "{\"a\":\"x\\ny\\n\",\"b\":[\"c\"]}");
}

Test(yaml, follows_aliases_and_merges)
{
    expect_text(converted("a: &a {x: 1, y: 2}\nb: {<<: *a, x: 3}\nc: *a"),
                "{\"a\":{\"x\":1,\"y\":2},\"b\":{\"x\":3,\"y\":2},\"c\":{\"x\":1,\"y\":2}}");
}

Test(yaml, names_the_line_of_what_it_refuses)
{
    expect_text(converted("a: 1\na: 2"), "line 2: the key \"a\" is repeated");
    expect_text(converted("a: 1\n---\nb: 2"), "line 2: a second document starts here");
    expect_text(converted("a: *b"), "line 1: no anchor above is called b");
    expect_text(converted("a: &a [*a]"), "line 1: no anchor above is called a");
    expect_text(converted("\na: !include b"), "line 2: the tag !include is not supported");
    expect_text(converted("a: \"\\0\""), "line 1: a string holds a NUL");
    expect_has(converted("a:\n\t- b"), "line 2: ");
}

Test(yaml, bounds_what_a_short_text_stands_for)
{
    const char *text = "a0: &a0 [x, x]\n";
    for (int i = 1; i < 40; i++)
        text = scratch_text("%sa%d: &a%d [*a%d, *a%d]\n", text, i, i, i - 1, i - 1);
    expect_has(converted(text), "the aliases stand for too much");
    expect_has(converted(sh_ok("printf %%05000d 0 | tr 0 [")), "too deep");
}
