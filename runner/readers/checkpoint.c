#include "runner/readers/checkpoint.h"

#include <fcntl.h>

#include "common/contract/message.h"
#include "common/file.h"

int worker_checkpoint_read(const struct reading *reading, const char *path, cJSON **checkpoint,
                           struct error *err)
{
    auto_inspection struct inspection inspection = {reading->inspector,
                                                    .operation = "read_checkpoint"};
    auto_message struct message request = {0};
    auto_message struct message answer = {0};
    auto_buffer struct buffer text = {0};
    *checkpoint = NULL;
    if (file_read(AT_FDCWD, path, RESULT_LIMIT, &text) < 0)
        return 0;
    message_put_bytes(&request, buffer_text(&text), text.length);
    if (inspect(&inspection, &request, &answer, err) < 0)
        return -1;
    auto_json cJSON *value = reading_take_value(reading, &answer);
    if (message_finish(&answer, err) < 0)
        return -1;
    *checkpoint = take(value);
    return 0;
}
