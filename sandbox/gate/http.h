/* Reading an HTTP/1 request's head. Whatever two servers might read differently is invalid.
 * The struct owns its members. */
#pragma once

#include <stdint.h>

#include "common/buffer.h"
#include "common/text.h"
#include "sandbox/gate/reading.h"

struct http_head {
    size_t length; /* up to and with the blank line */
    char *method;
    char *path; /* the target, without any scheme and authority */
    char *version;
    struct strings headers;
    struct strings hosts; /* from Host and from the target, with any port */
    uint64_t body_length;
    bool chunked;
    bool upgrade;
};

/* Whether a connection to `port` opens with a request line; incomplete while it still might. */
enum reading http_read_opening(const char *bytes, size_t length, int port);

enum reading http_read_head(const char *bytes, size_t length, struct http_head *head);
void http_head_free(struct http_head *head);

/* Appends the head as a forward proxy takes it, asking for the connection to be closed after it. */
void http_write_for_proxy(const struct http_head *head, const char *authority,
                          const char *authorization, struct buffer *out);

/* Reads the line that gives a chunk's size. `used` gets its length. */
enum reading http_read_chunk_size(const char *bytes, size_t length, uint64_t *size, size_t *used);
