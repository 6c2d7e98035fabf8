#include "runner/cli/instructions.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <string.h>
#include <unistd.h>

#include "common/beneath.h"
#include "common/contract/task.h"
#include "common/file.h"
#include "common/utf8.h"

/* PowerShell and Notepad save text so. The byte-order mark leaves no doubt. */
static void decode_utf16(struct buffer *text)
{
    if (!text_starts(buffer_text(text), "\xff\xfe") && !text_starts(buffer_text(text), "\xfe\xff"))
        return;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return;
    auto_buffer struct buffer decoded = {0};
    size_t left = text->length, room = 2 * text->length;
    char *in = text->data, *out = buffer_reserve(&decoded, room);
    if (iconv(converter, &in, &left, &out, &room) == 0) {
        buffer_resize(text, 0);
        buffer_add(text, decoded.data, (size_t)(out - decoded.data));
    }
    iconv_close(converter);
}

int instructions_add(const char *more, struct buffer *text, struct error *err)
{
    buffer_add_text(text, more);
    decode_utf16(text);
    const char *bytes = buffer_text(text);
    buffer_drop_front(text, utf8_bom_length(bytes, text->length));
    size_t valid = utf8_valid_length(bytes, strlen(bytes)), line = 1;
    if (valid == text->length)
        return 0;
    for (size_t i = 0; i < valid; i++)
        line += bytes[i] == '\n';
    error_usage(err, "the instructions are not UTF-8 text: line %zu has the byte 0x%02x", line,
                (unsigned char)bytes[valid]);
    return error_fix(err, "convert them with iconv; to patch such a file, mark it binary in "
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
