/* Checking a spawned agent's reply. */
#include "common/contract/reply.h"
#include "runner/readers/inspected/operations.h"
#include "runner/readers/values.h"

int operation_read_agent_reply(struct operation_call *call, struct error *err)
{
    auto_json cJSON *given = value_take(&call->request);
    const char *worktree = message_take_text(&call->request);
    if (message_finish(&call->request, err) < 0)
        return -1;
    auto_json cJSON *reply = reply_check(given, worktree, err);
    if (!reply)
        return -1;
    auto_strings struct strings paths = {0};
    json_strings(reply, "artifact_paths", &paths);
    message_put_flag(&call->answer, reply_is_blocked(reply));
    message_put_text(&call->answer, json_text(reply, "summary", NULL));
    message_put_text(&call->answer, json_text(reply, "error", NULL));
    message_put_flag(&call->answer, json_get(reply, "artifact_paths"));
    message_put_strings(&call->answer, &paths);
    message_put_number(&call->answer, json_integer(reply, "tests_passed", -1));
    message_put_number(&call->answer, json_integer(reply, "tests_failed", -1));
    return 0;
}
