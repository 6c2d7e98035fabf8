#include "common/formats/git/lfs_pointer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"

#define VERSION_LINE LFS_POINTER_START "v1"
#define ID_PREFIX "oid sha256:"
#define SIZE_PREFIX "size "

bool content_is_pointer(const char *bytes, size_t length)
{
    return length >= strlen(LFS_POINTER_START) && length < KIB &&
           memcmp(bytes, LFS_POINTER_START, strlen(LFS_POINTER_START)) == 0;
}

/* What follows the prefix, if that is all of the allowed bytes and of a length in the range. */
static const char *value_of(const char *line, const char *prefix, const char *allowed,
                            size_t shortest, size_t longest)
{
    if (!text_starts(line, prefix))
        return NULL;
    const char *value = line + strlen(prefix);
    size_t length = strspn(value, allowed);
    bool whole = !value[length] || text_is(value + length, "\r");
    return whole && length >= shortest && length <= longest ? value : NULL;
}

/* Further lines name extensions: programs that the stored bytes would have to pass through. What
 * git-lfs would check out as plain text must not pass, or one thing is verified and another lands.
 */
bool lfs_parse(const char *bytes, size_t length, struct lfs_pointer *pointer)
{
    const size_t digits = sizeof(pointer->id.hex) - 1;
    auto_strings struct strings lines = {0};
    bool plausible = content_is_pointer(bytes, length) && !memchr(bytes, '\0', length);
    auto_free char *text = plausible ? copy_span(bytes, length) : NULL;
    if (text)
        strings_split(&lines, text, '\n');
    if (lines.count != 3 || !value_of(lines.items[0], VERSION_LINE, "", 0, 0))
        return false;
    const char *id = value_of(lines.items[1], ID_PREFIX, "0123456789abcdef", digits, digits);
    const char *size = value_of(lines.items[2], SIZE_PREFIX, "0123456789", 1, 18);
    if (!id || !size)
        return false;
    *pointer = (struct lfs_pointer){.size = strtoll(size, NULL, 10)};
    memcpy(pointer->id.hex, id, digits);
    return true;
}

void lfs_format(const struct lfs_pointer *pointer, struct buffer *out)
{
    buffer_format(out, VERSION_LINE "\n" ID_PREFIX "%s\n" SIZE_PREFIX "%" PRId64 "\n",
                  pointer->id.hex, pointer->size);
}
