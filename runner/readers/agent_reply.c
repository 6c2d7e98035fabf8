#include "runner/readers/agent_reply.h"

#include "common/contract/reply.h"
#include "runner/readers/values.h"

/* With the mark of a cut. */
#define LONGEST (REPLY_LONGEST_TEXT + sizeof("..."))

int agent_reply_read(const struct reading *reading, const cJSON *given, const char *worktree,
                     struct agent_reply *reply, struct error *err)
{
    auto_inspection struct inspection inspection = {reading->inspector,
                                                    .operation = "read_agent_reply"};
    auto_message struct message request = {0};
    auto_message struct message answer = {0};
    /* It is masked already, so the inspector may cut its texts. */
    value_put(&request, given);
    message_put_text(&request, worktree);
    if (inspect(&inspection, &request, &answer, err) < 0)
        return -1;
    reply->blocked = message_take_flag(&answer);
    reply->summary = reading_take_text_or_null(reading, &answer, LONGEST);
    reply->error = reading_take_text_or_null(reading, &answer, LONGEST);
    reply->lists_artifacts = message_take_flag(&answer);
    message_take_paths(&answer, REPLY_MOST_PATHS, &reply->artifact_paths);
    reply->tests_passed = message_take_number(&answer, -1, INT64_MAX);
    reply->tests_failed = message_take_number(&answer, -1, INT64_MAX);
    return message_finish(&answer, err);
}

cJSON *agent_reply_to_json(const struct agent_reply *reply)
{
    cJSON *json = json_object();
    json_set_text(json, "status", reply->blocked ? "blocked" : "completed");
    if (reply->summary)
        json_set_text(json, "summary", reply->summary);
    if (reply->lists_artifacts)
        json_set_strings(json, "artifact_paths", &reply->artifact_paths);
    if (reply->tests_passed >= 0)
        json_set_integer(json, "tests_passed", reply->tests_passed);
    if (reply->tests_failed >= 0)
        json_set_integer(json, "tests_failed", reply->tests_failed);
    if (reply->error)
        json_set_text(json, "error", reply->error);
    return json;
}

void agent_reply_free(struct agent_reply *reply)
{
    free_at(&reply->summary);
    free_at(&reply->error);
    strings_free(&reply->artifact_paths);
}
