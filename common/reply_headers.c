#include "common/reply_headers.h"

#include <string.h>
#include <strings.h>

#define MOST_HEADERS 200

size_t reply_headers_add(char *bytes, size_t size, size_t count, void *headers)
{
    struct strings *lines = headers;
    auto_free char *line = copy_span(bytes, size * count);
    /* A proxy's answer, a redirect or an interim one comes before the last. */
    if (text_starts(line, "HTTP/"))
        strings_free(lines);
    strings_adopt(lines, text_trim(line));
    return lines->count > MOST_HEADERS ? 0 : size * count;
}

const char *reply_headers_find(const struct strings *headers, const char *name)
{
    size_t length = strlen(name);
    strings_each (line, headers) {
        if (strncasecmp(line, name, length) == 0 && line[length] == ':')
            return line + length + 1 + strspn(line + length + 1, " \t");
    }
    return NULL;
}
