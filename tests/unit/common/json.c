#include "common/json.h"

#include <stdlib.h>
#include <string.h>

#include "common/utf8.h"
#include "tests/support/shell.h"

SCRATCH_SUITE(common_json);

static const char *fault_in(const char *text, size_t length)
{
    auto_error struct error err = {0};
    auto_json cJSON *json = json_parse(text, length, JSON_EXACT, &err);
    return json ? "none" : scratch_text("%s", err.cause);
}

static const char *printed(const cJSON *json, bool indented)
{
    auto_buffer struct buffer text = {0};
    json_print(&text, json, indented);
    return scratch_text("%s", text.data);
}

Test(common_json, refuses_what_the_grammar_does)
{
    const char *texts[] = {
        "",        "{} x",      "[1,]",        "{\"a\":1,}",  "{a:1}",    "'a'",          "01",
        "1.",      "+1",        "1e",          "NaN",         "[1 2]",    "\"a",          "\"\n\"",
        "\"\\x\"", "\"\\u12\"", "\"\\u0000\"", "\"\\ud800\"", "\"\xff\"", "\"\xc0\xaf\"", "// c\n1",
    };
    for (size_t i = 0; i < LENGTH(texts); i++)
        expect_has(fault_in(texts[i], strlen(texts[i])), "invalid JSON");
    expect_has(fault_in("1\0", 2), "more text follows");
}

Test(common_json, names_the_place_of_a_fault)
{
    const char *text = "{\n  \"a\": ?}";
    expect_has(fault_in(text, strlen(text)), "line 2, column 8");
}

Test(common_json, refuses_a_repeated_key_however_it_is_spelt)
{
    const char *text = "[{\"a\": 1, \"\\u0061\": 2}]";
    expect_has(fault_in(text, strlen(text)), "\"a\" appears twice");
    text = "{\"a\": {},\n\"b\": {\"a\": 1,\n\"a\": 2}}";
    expect_has(fault_in(text, strlen(text)), "at line 3: the key \"a\"");
}

Test(common_json, refuses_nesting_past_the_limit)
{
    char text[2 * (JSON_MAX_DEPTH + 1)];
    memset(text, '[', sizeof(text) / 2);
    memset(text + sizeof(text) / 2, ']', sizeof(text) / 2);
    expect_has(fault_in(text, sizeof(text)), "too deeply");
    expect_text(fault_in(text + 1, sizeof(text) - 2), "none");
}

Test(common_json, lossy_mode_replaces_what_a_c_string_cannot_hold)
{
    const char *text = "\uFEFF\"a\\u0000b\\udc00\\ud83d\\ude00\"";
    auto_error struct error err = {0};
    auto_json cJSON *json = json_parse(text, strlen(text), JSON_LOSSY, &err);
    expect_text(field(json, ""), "a\uFFFDb\uFFFD\U0001F600");
}

Test(common_json, lookups_are_exact_about_case_and_kind)
{
    const cJSON *json = parsed("{\"a\": 1.5, \"b\": 9007199254740991, \"c\": 1e300, \"d\": null}");
    cr_assert_null(json_get(json, "A"));
    cr_assert_null(json_get(json, "d"));
    cr_assert_eq(json_integer(json, "a", -1), -1);
    cr_assert_eq(json_integer(json, "b", -1), 9007199254740991);
    cr_assert_eq(json_integer(json, "c", -1), -1);
    expect_text(field(json, "b"), "9007199254740991");
}

Test(common_json, prints_on_one_line_or_indented)
{
    const cJSON *json = parsed("{\"a\": [1, true], \"b\": {}}");
    expect_text(printed(json, false), "{\"a\":[1,true],\"b\":{}}");
    expect_text(printed(json, true), "{\n  \"a\": [\n    1,\n    true\n  ],\n  \"b\": {}\n}");
}

Test(common_json, prints_nothing_that_a_terminal_or_ci_would_obey)
{
    auto_json cJSON *json = json_string("\033 \xc2\x9b \xff ::error:: ##[x]");
    expect_text(printed(json, false), "\"\\u001b \\u009b \uFFFD \\u003a:error:: \\u0023#[x]\"");
}

Test(common_json, any_bytes_print_as_json_that_reads_back_repaired)
{
    unsigned seed = 1;
    for (int round = 0; round < 2000; round++) {
        char bytes[24] = {0};
        for (size_t i = 0; i + 1 < sizeof(bytes); i++)
            bytes[i] = (char)(1 + rand_r(&seed) % 255);
        auto_json cJSON *json = json_string(bytes);
        auto_free char *repaired = utf8_repair(bytes, strlen(bytes));
        expect_text(field(parsed(printed(json, false)), ""), repaired);
    }
}

Test(common_json, packing_keeps_bytes_that_are_not_utf8)
{
    auto_json cJSON *json = json_string("caf\xe9");
    auto_free char *packed = json_pack(json);
    auto_error struct error err = {0};
    auto_json cJSON *unpacked = json_unpack(packed, &err);
    expect_text(field(unpacked, ""), "caf\xe9");
}
