/* The worker contract: a task, an event and a result. */
#include "common/contract/message.h"
#include "runner/record/narrate.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    auto_error struct error err = {0};
    auto_json cJSON *json = json_parse((const char *)bytes, length, JSON_LOSSY, &err);
    if (!accepted(json, &err))
        return 0;
    const struct task ours = {.task_id = "t", .trace_id = "r"};
    if (accepted(event_check(&ours, json, &err) == 0, &err)) {
        assert(json_integer(json, "seq", 0) >= 1 && cJSON_IsObject(json_get(json, "payload")));
        auto_free char *description = event_describe(json);
        assert(!description || strlen(description) < KIB);
    }
    if (accepted(result_check(&ours, json, &err) == 0, &err)) {
        const char *outcome = json_text(json_get(json, "verification"), "outcome", NULL);
        enum state state = state_named(json_text(json, "status", NULL));
        assert(state_is_final(state) && text_is(json_text(json, "task_id", NULL), "t"));
        assert(state != STATE_COMPLETED || outcome_named(outcome) == OUTCOME_PASSED);
    }
    cleanup(task_free) struct task task = {0};
    cleanup(task_free) struct task again = {0};
    if (!accepted(task_from_json(json, &task, &err) == 0, &err))
        return 0;
    auto_json cJSON *written = task_to_json(&task);
    assert(task_from_json(written, &again, &err) == 0);
    assert(text_is(again.instructions, task.instructions) &&
           again.shell_limited == task.shell_limited);
    assert(again.shell_allowlist.count == task.shell_allowlist.count);
    return 0;
}
