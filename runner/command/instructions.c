#include "runner/command/instructions.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/beneath.h"
#include "common/contract/task.h"
#include "common/file.h"
#include "common/utf8.h"

int instructions_add(const char *more, struct buffer *text, struct error *err)
{
    buffer_add_text(text, more);
    const char *bytes = buffer_text(text);
    buffer_drop_front(text, utf8_bom_length(bytes, text->length));
    size_t line = utf8_faulty_line(bytes, text->length);
    if (!line)
        return 0;
    error_usage(err, "the instructions are not UTF-8 text: line %zu has the byte 0x%02x", line,
                (unsigned char)bytes[utf8_valid_length(bytes, strlen(bytes))]);
    return error_fix(err, "convert them, as with " UTF8_CONVERT
                          "; to patch such a file, mark it binary in "
                          ".git/info/attributes and use git diff --binary");
}

int instructions_read(const char *path, struct buffer *text, struct error *err)
{
    bool piped = text_is(path, "-");
    if ((piped ? read_all(STDIN_FILENO, TASK_INSTRUCTIONS_LIMIT, text)
               : file_read(AT_FDCWD, path, TASK_INSTRUCTIONS_LIMIT, text)) == 0)
        return instructions_add("", text, err);
    auto_free char *limit = size_text(TASK_INSTRUCTIONS_LIMIT);
    if (errno == EFBIG)
        return error_usage(err, "the instructions are longer than the limit of %s", limit);
    error_errno(err, "cannot read the instructions from %s", piped ? "standard input" : path);
    err->usage = !piped;
    return -1;
}
