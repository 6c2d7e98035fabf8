#include "runner/readers/program.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"

#define MANIFEST_LIMIT MIB
#define MOST_DEPENDENCIES (MANIFEST_LIMIT / 4)
/* A longer shell script is a program in its own right. */
#define LAUNCHER_LIMIT (8 * KIB)

int package_read_dependencies(struct inspector *inspector, const char *path, struct strings *names,
                              struct error *err)
{
    auto_inspection struct inspection inspection = {inspector, .operation = "read_package"};
    auto_message struct message request = {0};
    auto_message struct message answer = {0};
    auto_buffer struct buffer text = {0};
    if (file_read(AT_FDCWD, path, MANIFEST_LIMIT, &text) < 0)
        return 0;
    message_put_bytes(&request, buffer_text(&text), text.length);
    if (inspect(&inspection, &request, &answer, err) < 0)
        return -1;
    message_take_strings(&answer, MOST_DEPENDENCIES, names);
    return message_finish(&answer, err);
}

int script_read_needs(struct inspector *inspector, const char *path, struct script_needs *needs,
                      struct error *err)
{
    auto_inspection struct inspection inspection = {inspector, .operation = "read_script"};
    auto_message struct message request = {0};
    auto_message struct message answer = {0};
    char head[LAUNCHER_LIMIT];
    auto_close int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, head, sizeof head);
    if (length < 2 || memcmp(head, "#!", 2) != 0)
        return 0;
    message_put_bytes(&request, head, (size_t)length);
    message_put_flag(&request, (size_t)length < sizeof head);
    if (inspect(&inspection, &request, &answer, err) < 0)
        return -1;
    needs->interpreter = copy_or_null(message_take_text_or_null(&answer));
    while (message_has_more(&answer)) {
        strings_add(&needs->programs, message_take_text(&answer));
        strings_add(&needs->arguments, message_take_text(&answer));
    }
    return message_finish(&answer, err);
}

void script_needs_free(struct script_needs *needs)
{
    free_at(&needs->interpreter);
    strings_free(&needs->programs);
    strings_free(&needs->arguments);
}
