#include "common/contract/reply.h"

#include <string.h>

#include "common/utf8.h"
#include "tests/support/shell.h"

#define COMPLETED(summary) "{\"status\":\"completed\",\"summary\":\"" summary "\"}"
#define BLOCKED "{\"status\":\"blocked\"}"
#define PATHS(list) "{\"status\":\"completed\",\"artifact_paths\":[" list "]}"

Test(reply, output_is_a_reply_or_ends_in_one_or_is_a_summary)
{
    static const char *const cases[][2] = {
        {"", "{\"status\":\"completed\"}"},
        {" done \r\n", COMPLETED("done")},
        {"42", COMPLETED("42")},
        {"[ok] done", COMPLETED("[ok] done")},
        {"{a, b} done", COMPLETED("{a, b} done")},
        {"got\n{\"status\": 200}", COMPLETED("got\\n{\\\"status\\\": 200}")},
        {UTF8_BOM BLOCKED "\r\n", BLOCKED},
        {"log\n{\n  \"status\": \"blocked\",\n  \"error\": null\n}\n", BLOCKED},
        {"{\"log\": 1}\n" BLOCKED, BLOCKED},
        {"Here:\n```json\n" BLOCKED "\n```\n", BLOCKED},
        {PATHS("\"./a\",\"/w/b/../c\""), PATHS("\"a\",\"c\"")},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        auto_error struct error err = {0};
        auto_json cJSON *reply = reply_from_output(cases[i][0], "/w", &err);
        cr_assert(reply, "%s: %s", cases[i][0], err.cause);
        auto_free char *printed = json_pack(reply);
        expect_text(printed, cases[i][1]);
    }
}

Test(reply, a_damaged_one_is_never_a_success)
{
    static const char *const cases[][2] = {
        {"{\"status\": \"completed\"", "line 1"},
        {"{}", "status is missing"},
        {"log\n{\"status\": \"blocked\", \"err", "line 1"},
        {"```json\n" BLOCKED "\n```\nTell me more.", "line 2"},
        {"[1]", "must be an object"},
        {"log\n{\"status\": \"failed\"}", "not one of"},
        {"{\"status\": \"completed\", \"summary\": 1}", "summary must be a string"},
        {"{\"status\": \"completed\", \"tests_passed\": 1.5}", "whole number"},
        {"{\"status\": \"completed\", \"tests_failed\": -1}", "tests_failed is negative"},
        {PATHS("\"a/../../b\""), "no path inside /w"},
        {PATHS("\"/etc/passwd\""), "no path inside /w"},
        {PATHS("\"/w2/a\""), "no path inside /w"},
        {PATHS("\"\""), "no path inside /w"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        auto_error struct error err = {0};
        cr_assert_null(reply_from_output(cases[i][0], "/w", &err), "%s", cases[i][0]);
        expect_has(err.cause, cases[i][1]);
    }
}

Test(reply, a_long_summary_is_cut_between_characters)
{
    auto_error struct error err = {0};
    auto_buffer struct buffer output = {0};
    while (output.length < MIB)
        buffer_add_text(&output, "\xe2\x82\xac");
    auto_json cJSON *reply = reply_from_output(output.data, "/w", &err);
    const char *summary = json_text(reply, "summary", "");
    cr_assert(text_ends(summary, "\xac..."));
    cr_assert_leq(strlen(summary), 64 * KIB + 3);
}
