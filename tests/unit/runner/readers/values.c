#include "runner/readers/values.h"

#include "tests/support/shell.h"

SCRATCH_SUITE(values);

/* What arrives, printed. */
static const char *carried(const cJSON *value)
{
    auto_message struct message message = {0};
    auto_error struct error err = {0};
    auto_buffer struct buffer text = {0};
    value_put(&message, value);
    auto_json cJSON *taken = value_take(&message);
    if (message_finish(&message, &err) < 0)
        return "(malformed)";
    json_print(&text, taken, false);
    return taken ? scratch_text("%s", buffer_text(&text)) : "(absent)";
}

Test(values, arrive_as_they_were_put)
{
    static const char *const texts[] = {
        "null", "-1.5", "\"é\\n\"", "[]", "{\"\":[true,false,null,{}],\"n\":9007199254740991}",
    };
    for (size_t i = 0; i < LENGTH(texts); i++)
        expect_text(carried(parsed(texts[i])), texts[i]);
    expect_text(carried(NULL), "(absent)");
}

Test(values, may_be_as_deep_as_the_parser_allows_and_not_far_deeper)
{
    auto_json cJSON *root = json_list();
    cJSON *innermost = root;
    for (int depth = 1; depth < JSON_MAX_DEPTH; depth++)
        innermost = json_append(innermost, json_list());
    expect_has(carried(root), "[[]]");
    json_append(json_append(innermost, json_list()), json_list());
    expect_text(carried(root), "(malformed)");
}

Test(values, none_that_is_cut_short_passes)
{
    auto_message struct message whole = {0};
    value_put(&whole, parsed("{\"a\": [1, \"b\"], \"c\": {}}"));
    for (size_t length = 0; length < whole.bytes.length; length++) {
        auto_message struct message cut = {0};
        auto_error struct error err = {0};
        buffer_add(&cut.bytes, whole.bytes.data, length);
        auto_json cJSON *taken = value_take(&cut);
        cr_assert_eq(message_finish(&cut, &err), -1, "%zu bytes passed", length);
    }
}
