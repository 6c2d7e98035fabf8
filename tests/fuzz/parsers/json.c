/* Strict JSON, and printing it again. */
#include "common/json_line.h"
#include "common/utf8.h"
#include "tests/fuzz/input.h"

static void visit(const char *text, size_t length, const cJSON *root, const cJSON *value, int depth)
{
    assert(depth <= JSON_MAX_DEPTH);
    size_t line = json_line(text, length, root, value);
    assert(line >= 1 && line <= length);
    if (value->child)
        visit(text, length, root, value->child->prev, depth + 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    auto_input struct input input = input_split(bytes, length);
    auto_error struct error err = {0};
    const char *text = (const char *)bytes;
    auto_json cJSON *exact = json_parse(text, length, JSON_EXACT, &err);
    accepted(exact, &err);
    auto_json cJSON *repeating = json_parse_with_repeats(text, length, JSON_LOSSY, &err);
    accepted(repeating, &err);
    auto_json cJSON *lossy = json_parse(text, length, JSON_LOSSY, &err);
    if (accepted(lossy, &err)) {
        assert(repeating && utf8_valid_length(text, length) == length);
        visit(text, length, lossy, lossy, 0);
        auto_buffer struct buffer printed = {0};
        json_print(&printed, lossy, length % 2);
        assert(!strchr(printed.data, '\x1b') && !strstr(printed.data, "##["));
        auto_json cJSON *again = json_parse(printed.data, printed.length, JSON_EXACT, &err);
        auto_free char *before = json_pack(lossy);
        auto_free char *after = again ? json_pack(again) : NULL;
        assert(text_is(after, before));
    }
    assert(!exact || lossy);
    /* Any bytes survive the store. */
    auto_json cJSON *string = json_string(input.text[0]);
    auto_free char *packed = json_pack(string);
    auto_json cJSON *unpacked = json_unpack(packed, &err);
    assert(text_is(cJSON_GetStringValue(unpacked), input.text[0]));
    return 0;
}
