#include "runner/readers/responses.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "common/mask.h"
#include "common/process.h"
#include "runner/readers/values.h"

#define BLOCK MIB
#define LONGEST_THINKING (32 * MIB)
#define LONGEST_TEXT MIB

static int send_file(struct inspection *inspection, int fd, struct error *err)
{
    auto_free char *block = allocate(BLOCK, 1);
    ssize_t count;
    for (off_t offset = 0; (count = pread(fd, block, BLOCK, offset)) > 0; offset += count) {
        auto_message struct message request = {0};
        auto_message struct message answer = {0};
        message_put_flag(&request, true);
        message_put_bytes(&request, block, (size_t)count);
        if (inspection_ask(inspection, &request, &answer, err) < 0 ||
            message_finish(&answer, err) < 0)
            return -1;
    }
    return count < 0 ? error_errno(err, "cannot read the agent's responses") : 0;
}

static char *printed(const cJSON *value)
{
    struct buffer text = {0};
    json_print(&text, value, false);
    return buffer_take(&text);
}

/* Gives 1 if masking changed the result after it was judged. */
static int read_file(const struct reading *reading, int fd, const cJSON *outputs,
                     struct buffer *thinking, struct skill_reply *reply, struct error *err)
{
    auto_inspection struct inspection inspection = {reading->inspector,
                                                    .operation = "read_responses"};
    auto_message struct message request = {0};
    auto_message struct message answer = {0};
    message_put_flag(&request, false);
    value_put(&request, outputs);
    if (send_file(&inspection, fd, err) < 0 || inspect(&inspection, &request, &answer, err) < 0)
        return -1;
    auto_free char *thought = reading_take_text(reading, &answer, LONGEST_THINKING);
    buffer_add_text(thinking, thought);
    if (outputs) {
        reply->fault = reading_take_text_or_null(reading, &answer, LONGEST_TEXT);
        reply->is_object = message_take_flag(&answer);
        reply->status = reading_take_text_or_null(reading, &answer, LONGEST_TEXT);
        reply->result = value_take(&answer);
        message_require(&answer,
                        reply->fault || (reply->is_object && reply->status && reply->result));
    }
    auto_free char *judged = printed(reply->result);
    mask_json(reading->secrets, reply->result);
    auto_free char *masked = printed(reply->result);
    return message_finish(&answer, err) < 0 ? -1 : !text_is(judged, masked);
}

/* A secret whose escapes are escaped shows only once the reply is parsed. The verdict must be on
 * what is returned, and a fault must not quote the start of a secret, which no mask would find. */
static int judge_masked(const struct reading *reading, const cJSON *outputs,
                        struct skill_reply *reply, struct error *err)
{
    auto_json cJSON *masked = skill_reply_to_json(reply), *event = json_object();
    json_set_text(masked, "error", NULL);
    auto_free char *text = printed(masked);
    json_set_text(event, "type", "result");
    json_set_text(event, "result", text);
    auto_free char *line = printed(event);
    auto_close int fd = memory_file(line, strlen(line));
    if (fd < 0)
        return error_errno(err, "cannot make a file for the masked reply");
    auto_buffer struct buffer no_thinking = {0};
    skill_reply_free(reply);
    return read_file(reading, fd, outputs, &no_thinking, reply, err) < 0 ? -1 : 0;
}

int responses_read(const struct reading *reading, int fd, const cJSON *outputs,
                   struct buffer *thinking, struct skill_reply *reply, struct error *err)
{
    int changed = read_file(reading, fd, outputs, thinking, reply, err);
    return changed > 0 ? judge_masked(reading, outputs, reply, err) : changed;
}

bool skill_status_is_failure(const char *status)
{
    static const char *const successes[] = {"success", "succeeded", "successful", "ok",
                                            "done",    "complete",  "completed",  "pass",
                                            "passed",  "approved"};
    auto_free char *word = text_trim(status ? status : "");
    for (size_t i = 0; i < LENGTH(successes); i++) {
        if (strcasecmp(word, successes[i]) == 0)
            return false;
    }
    return status && *status;
}

cJSON *skill_reply_to_json(const struct skill_reply *reply)
{
    cJSON *json = json_object();
    if (reply->is_object) {
        json_set_text(json, "status", reply->status);
        json_set(json, "result", json_copy(reply->result));
    }
    json_set_flag(json, "valid", !reply->fault);
    json_set_text(json, "error", reply->fault);
    return json;
}

void skill_reply_free(struct skill_reply *reply)
{
    free_at(&reply->fault);
    free_at(&reply->status);
    json_free(&reply->result);
}
