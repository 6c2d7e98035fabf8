/* Parsing a worker's checkpoint. One that is unusable is as good as none. */
#include "runner/readers/inspected/operations.h"
#include "runner/readers/values.h"

int operation_read_checkpoint(struct operation_call *call, struct error *err)
{
    auto_error struct error unusable = {0};
    size_t length;
    const char *text = message_take_bytes(&call->request, &length);
    if (message_finish(&call->request, err) < 0)
        return -1;
    auto_json cJSON *file = json_parse(text, length, JSON_LOSSY, &unusable);
    value_put(&call->answer, json_get(file, "resume_checkpoint"));
    return 0;
}
