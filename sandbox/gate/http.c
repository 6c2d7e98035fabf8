#include "sandbox/gate/http.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

static bool is_token_byte(char byte)
{
    return isalnum((unsigned char)byte) || (byte && strchr("!#$%&'*+-.^_`|~", byte));
}

static bool is_blank(char byte)
{
    return isspace((unsigned char)byte);
}

static size_t span(const char *bytes, size_t length, bool (*belongs)(char))
{
    size_t count = 0;
    while (count < length && belongs(bytes[count]))
        count++;
    return count;
}

/* As lenient as the most lenient server: what is not taken for HTTP here goes unchecked. */
enum reading http_read_opening(const char *bytes, size_t length, int port)
{
    size_t start = span(bytes, length, is_blank);
    size_t after = start + span(bytes + start, length - start, is_token_byte);
    if (after < length && !is_blank(bytes[after]))
        return READING_INVALID;
    const char *end = memchr(bytes + after, '\n', length - after);
    size_t target = after + span(bytes + after, length - after, is_blank);
    if (!end && length < LONGEST_OPENING)
        return READING_INCOMPLETE;
    if (!end) {
        bool has_target = target < length && bytes[target] && strchr("/hH", bytes[target]);
        return has_target || start >= KIB || port == 80 ? READING_DONE : READING_INVALID;
    }
    /* We cannot read HTTP/2. On a port of its own it is gRPC; on the web's it is taken for a
     * request, and so refused. */
    if (text_starts(bytes + start, "PRI * HTTP/2"))
        return port == 80 || port == 443 ? READING_DONE : READING_INVALID;
    for (const char *at = bytes + after; end - at > 6; at++) {
        if (is_blank(*at) && strncasecmp(at + 1, "HTTP/", 5) == 0)
            return READING_DONE;
    }
    /* HTTP/0.9 has no version. Elsewhere this is how one asks Redis for a key. */
    return port == 80 && text_starts(bytes + start, "GET ") ? READING_DONE : READING_INVALID;
}

static bool is_named(const char *header, const char *name)
{
    return strncasecmp(header, name, strlen(name)) == 0;
}

static bool read_target(const char *target, struct http_head *head)
{
    bool absolute = is_named(target, "http://");
    if (absolute || text_is(head->method, "CONNECT")) {
        target += absolute ? strlen("http://") : 0;
        size_t length = strcspn(target, "/?");
        strings_adopt(&head->hosts, copy_span(target, length));
        target += length;
    } else if (*target != '/' && !text_is(target, "*")) {
        return false;
    }
    head->path = copy_text(target);
    return true;
}

static bool read_request_line(const char *line, struct http_head *head)
{
    auto_strings struct strings words = {0};
    strings_split(&words, line, ' ');
    if (words.count != 3 || strchr(line, '\t') ||
        words.items[0][span(words.items[0], SIZE_MAX, is_token_byte)] ||
        !(text_is(words.items[2], "HTTP/1.1") || text_is(words.items[2], "HTTP/1.0")))
        return false;
    head->method = copy_text(words.items[0]);
    head->version = copy_text(words.items[2]);
    return read_target(words.items[1], head);
}

struct counts {
    int hosts, framings;
};

static bool read_header(const char *line, struct http_head *head, struct counts *counts)
{
    size_t name_length = span(line, SIZE_MAX, is_token_byte);
    if (name_length == 0 || line[name_length] != ':')
        return false;
    auto_free char *value = text_trim(line + name_length + 1);
    strings_add(&head->headers, line);
    head->upgrade |= is_named(line, "upgrade:");
    if (is_named(line, "host:")) {
        strings_add(&head->hosts, value);
        return ++counts->hosts == 1;
    }
    if (is_named(line, "transfer-encoding:")) {
        head->chunked = true;
        return ++counts->framings == 1 && strcasecmp(value, "chunked") == 0 &&
               text_is(head->version, "HTTP/1.1");
    }
    if (!is_named(line, "content-length:"))
        return true;
    head->body_length = strtoull(value, NULL, 10);
    return ++counts->framings == 1 && *value && strlen(value) < 19 && !value[strspn(value, DIGITS)];
}

/* Copies one line without its end, and gives its whole length; 0 if it has no end yet.
 * `line` is NULL if it holds a control character. */
static size_t read_line(const char *bytes, size_t length, char **line)
{
    const char *end = memchr(bytes, '\n', length);
    if (!end)
        return 0;
    size_t size = (size_t)(end - bytes) - (end > bytes && end[-1] == '\r');
    *line = copy_span(bytes, size);
    for (size_t i = 0; i < size; i++) {
        if (iscntrl((unsigned char)bytes[i]) && bytes[i] != '\t')
            free_at(line);
    }
    return (size_t)(end - bytes) + 1;
}

enum reading http_read_head(const char *bytes, size_t length, struct http_head *head)
{
    struct counts counts = {0};
    for (;;) {
        auto_free char *line = NULL;
        size_t used = read_line(bytes + head->length, length - head->length, &line);
        if (!used)
            return READING_INCOMPLETE;
        head->length += used;
        if (!line || (*line && !(head->method ? read_header(line, head, &counts)
                                              : read_request_line(line, head))))
            return READING_INVALID;
        if (!*line && head->method)
            return READING_DONE;
    }
}

void http_head_free(struct http_head *head)
{
    free_at(&head->method);
    free_at(&head->path);
    free_at(&head->version);
    strings_free(&head->headers);
    strings_free(&head->hosts);
}

void http_write_for_proxy(const struct http_head *head, const char *authority,
                          const char *authorization, struct buffer *out)
{
    const char *path = text_is(head->path, "*") ? "" : head->path;
    buffer_format(out, "%s http://%s%s%s %s\r\n", head->method, authority, *path == '/' ? "" : "/",
                  path, head->version);
    strings_each (header, &head->headers) {
        if (!is_named(header, "connection:") && !is_named(header, "proxy-"))
            buffer_format(out, "%s\r\n", header);
    }
    buffer_format(out, "%sConnection: close\r\n\r\n", authorization);
}

enum reading http_read_chunk_size(const char *bytes, size_t length, uint64_t *size, size_t *used)
{
    auto_free char *line = NULL;
    if (!(*used = read_line(bytes, length, &line)))
        return READING_INCOMPLETE;
    size_t digits = line ? strspn(line, DIGITS "abcdefABCDEF") : 0;
    if (digits == 0 || digits > 15 || bytes[*used - 2] != '\r' ||
        (line[digits] && line[digits] != ';'))
        return READING_INVALID;
    *size = strtoull(line, NULL, 16);
    return READING_DONE;
}
