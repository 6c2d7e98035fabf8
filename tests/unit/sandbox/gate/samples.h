/* Well-formed messages, for the tests to spoil and the fuzzers to start from. Each is appended. */
#pragma once

#include "common/buffer.h"

/* A query with id 0x1234. `labels` is as on the wire, such as "\1a\4test". */
void sample_query(const char *labels, int type, struct buffer *out);

/* A client's hello in records of at most `record_size` bytes. It has one server-name extension for
 * each word of `names`. */
void sample_hello(const char *names, size_t record_size, struct buffer *out);

#define SAMPLE_GET "GET / HTTP/1.1\r\nHost: site.test\r\n\r\n"
#define SAMPLE_POST "POST /a HTTP/1.1\r\nHost: site.test:80\r\nContent-Length: 5\r\n\r\nhello"
#define SAMPLE_CHUNKED_HEAD                                                                        \
    "PUT http://site.test/b HTTP/1.1\r\nHost: site.test\r\nTransfer-Encoding: chunked\r\n\r\n"
#define SAMPLE_CHUNKED SAMPLE_CHUNKED_HEAD "5;x=y\r\nhello\r\n0\r\nDigest: 1\r\n\r\n"
#define SAMPLE_UPGRADE "GET / HTTP/1.1\r\nHost: site.test\r\nUpgrade: websocket\r\n\r\n"
#define SAMPLE_OTHER "GET / HTTP/1.1\r\nHost: other.test\r\n\r\n"
