/* What an inspector sends, as the supervisor reads it. The first part chooses the fields to take.
 */
#include <sys/socket.h>
#include <unistd.h>

#include "runner/inspector/channel.h"
#include "runner/inspector/failure.h"
#include "runner/workspace/git/fields.h"
#include "tests/fuzz/input.h"

static void check_path(const char *path)
{
    auto_free char *enclosed = format("/%s/", path);
    assert(!strstr(enclosed, "/../") && !strstr(enclosed, "//"));
}

static void take_field(struct message *message, char kind)
{
    auto_strings struct strings list = {0};
    auto_error struct error claimed = {0};
    size_t length;
    if (kind == 'n') {
        int64_t number = message_take_number(message, 1, 100);
        assert(number >= 1 && number <= 100);
    } else if (kind == 'b') {
        const char *bytes = message_take_bytes(message, &length);
        assert(length <= message->bytes.length && bytes[length] == '\0');
    } else if (kind == 'p') {
        const char *path = message_take_git_path(message);
        if (!message->malformed)
            check_path(path);
    } else if (kind == 'l') {
        message_take_paths(message, 3, &list);
        assert(list.count <= 3);
        strings_each (path, &list)
            check_path(path);
    } else if (kind == 'e') {
        message_take_error(message, &claimed);
        assert(claimed.cause);
    } else if (kind == 'i') {
        message_take_id(message);
    } else {
        message_take_text_or_null(message);
    }
    assert(message->taken <= message->bytes.length);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    auto_input struct input input = input_split(bytes, length);
    int ends[2];
    assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    auto_close int ours = ends[0];
    send(ends[1], input.parts[1].data, input.parts[1].length, MSG_DONTWAIT);
    close(ends[1]);
    struct inspector_channel channel = channel_on(ours);
    auto_message struct message message = {0};
    while (channel_receive(&channel, &message) >= 0) {
        auto_error struct error err = {0};
        for (const char *kind = input.text[0]; *kind; kind++)
            take_field(&message, *kind);
        assert((message_finish(&message, &err) < 0) == inspector_failed(&err));
    }
    return 0;
}
