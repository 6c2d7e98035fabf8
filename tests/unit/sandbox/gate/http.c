#include "sandbox/gate/http.h"

#include <string.h>

#include "tests/support/shell.h"
#include "tests/unit/sandbox/gate/samples.h"

#define LINE "GET / HTTP/1.1\r\n"

static enum reading read_head(const char *text, size_t length)
{
    cleanup(http_head_free) struct http_head head = {0};
    return http_read_head(text, length, &head);
}

Test(gate_http, whatever_a_lenient_server_takes_for_a_request_opens_as_http)
{
    static const struct {
        const char *text;
        int port;
        enum reading reading;
    } cases[] = {
        {LINE, 8080, READING_DONE},
        {"\r\n get\t/  http/1.1\n", 8080, READING_DONE},
        {"A-METHOD-WITH-FAR-MORE-LETTERS-THAN-ANY-REAL-ONE / HTTP/1.1\r\n", 8080, READING_DONE},
        {"GET http://other.test/\r\n", 80, READING_DONE},
        {"GET", 80, READING_INCOMPLETE},
        {"GET / HTTP/1.1", 80, READING_INCOMPLETE},
        {"GET key\r\n", 6379, READING_INVALID},
        {"SSH-2.0-OpenSSH_9.2\r\n", 22, READING_INVALID},
        {"PRI * HTTP/2.0\r\n", 80, READING_DONE},
        {"PRI * HTTP/2.0\r\n", 50051, READING_INVALID},
        {"{\"json\"", 80, READING_INVALID},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        cr_expect_eq(http_read_opening(cases[i].text, strlen(cases[i].text), cases[i].port),
                     cases[i].reading, "%s", cases[i].text);
}

Test(gate_http, a_head_gives_its_hosts_and_how_its_body_ends)
{
    cleanup(http_head_free) struct http_head chunked = {0};
    cr_assert_eq(http_read_head(SAMPLE_CHUNKED, strlen(SAMPLE_CHUNKED), &chunked), READING_DONE);
    cr_assert(chunked.chunked && chunked.hosts.count == 2);
    cr_assert_eq(chunked.length, strlen(SAMPLE_CHUNKED_HEAD));
    expect_text(chunked.path, "/b");
    cleanup(http_head_free) struct http_head sized = {0};
    cr_assert_eq(http_read_head(SAMPLE_POST, strlen(SAMPLE_POST), &sized), READING_DONE);
    cr_assert(!sized.chunked && sized.body_length == 5);
    expect_text(sized.hosts.items[0], "site.test:80");
}

Test(gate_http, every_beginning_of_a_head_is_incomplete)
{
    for (size_t length = 0; length < strlen(SAMPLE_CHUNKED_HEAD); length++)
        cr_assert_eq(read_head(SAMPLE_CHUNKED_HEAD, length), READING_INCOMPLETE);
}

Test(gate_http, what_two_servers_might_read_differently_is_invalid)
{
    static const char *const cases[] = {
        LINE "Host: a\r\nhost: a\r\n",
        LINE "Host : a\r\n",
        LINE "X: a\r\n Host: b\r\n",
        LINE "X: a\rHost: b\r\n",
        LINE "Content-Length: 1\r\nContent-Length: 1\r\n",
        LINE "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n",
        LINE "Content-Length: +1\r\n",
        LINE "Content-Length:\r\n",
        LINE "Content-Length: 18446744073709551617\r\n",
        LINE "Transfer-Encoding: gzip, chunked\r\n",
        "GET / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n",
        "GET\t/ HTTP/1.1\r\n",
        "GET / x HTTP/1.1\r\n",
        "GET / HTTP/1.2\r\n",
        "GET https://other.test/ HTTP/1.1\r\n",
        "GET @other.test/ HTTP/1.1\r\n",
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        cr_expect_eq(read_head(cases[i], strlen(cases[i])), READING_INVALID, "%s", cases[i]);
}

Test(gate_http, a_chunks_size_is_plain_hexadecimal)
{
    uint64_t size;
    size_t used;
    cr_assert_eq(http_read_chunk_size("1aF;x\r\nrest", 11, &size, &used), READING_DONE);
    cr_assert(size == 0x1af && used == 7);
    static const char *const cases[] = {"\n",     "\r\n",    "5\n",
                                        "-5\r\n", "0x5\r\n", "10000000000000005\r\n"};
    for (size_t i = 0; i < LENGTH(cases); i++)
        cr_expect_eq(http_read_chunk_size(cases[i], strlen(cases[i]), &size, &used),
                     READING_INVALID, "%s", cases[i]);
}
