/* A JSON value in the fields of a message, which a subverted inspector would choose. */
#include "runner/readers/values.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    auto_error struct error err = {0};
    auto_message struct message message = {0};
    /* JSON stands for its own encoding, so that the seeds can be read. */
    auto_json cJSON *parsed = json_parse((const char *)bytes, length, JSON_LOSSY, &err);
    if (accepted(parsed, &err))
        value_put(&message, parsed);
    else
        buffer_add(&message.bytes, bytes, length);
    auto_json cJSON *value = value_take(&message);
    if (!accepted(message_finish(&message, &err) == 0, &err) || !value) {
        assert(!parsed);
        return 0;
    }
    auto_buffer struct buffer printed = {0};
    auto_buffer struct buffer expected = {0};
    json_print(&printed, value, false);
    json_print(&expected, parsed ? parsed : value, false);
    assert(same_bytes(&printed, &expected) && !strpbrk(buffer_text(&printed), "\n\033"));
    return 0;
}
