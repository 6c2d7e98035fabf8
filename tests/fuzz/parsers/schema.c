/* A JSON Schema, and a phase's reply to hold against it. */
#include "policy/schema.h"
#include "common/process.h"
#include "runner/phase/reply.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    auto_input struct input input = input_split(bytes, length);
    auto_error struct error err = {0};
    auto_json cJSON *schema = json_parse(input.text[0], input.parts[0].length, JSON_EXACT, &err);
    if (!accepted(schema, &err) || !accepted(schema_check(schema, "outputs", &err) == 0, &err))
        json_free(&schema);
    auto_json cJSON *verdict = reply_validate(input.text[1], schema);
    assert(json_flag(verdict, "valid") == !json_get(verdict, "error"));
    const cJSON *result = json_get(verdict, "result");
    if (schema && result && json_flag(verdict, "valid") &&
        !reply_admits_failure(json_text(verdict, "status", "")))
        assert(schema_validate(schema, result, "result", SCHEMA_LIMIT_MS, &err) == 0);

    cleanup(transcript_free) struct transcript transcript = {0};
    auto_close int responses = memory_file(input.parts[2].data, input.parts[2].length);
    accepted(transcript_read(&transcript, responses, &err) == 0, &err);
    assert(!transcript.reply || strlen(transcript.reply) <= length);
    return 0;
}
