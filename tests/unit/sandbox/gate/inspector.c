#include "sandbox/gate/inspector.h"

#include <stdlib.h>
#include <string.h>

#include "sandbox/gate/reading.h"
#include "tests/support/shell.h"
#include "tests/unit/sandbox/gate/samples.h"

#define TO_HOST(host) "GET / HTTP/1.1\r\nHost: " host "\r\n\r\n"

SCRATCH_SUITE(gate_inspector);

static const struct strings grants = {(char *[]){"site.test", "192.0.2.1:80", NULL}, 2};

static struct inspector inspector_for(const char *host)
{
    return (struct inspector){.host = host, .port = 80, .grants = &grants};
}

/* What goes on, and then any refusal in brackets. Frees the inspector. */
static const char *outcome(struct inspector inspector, const char *text)
{
    auto_buffer struct buffer out = {0};
    if (!inspector_feed(&inspector, text, strlen(text), &out))
        buffer_format(&out, "[%s]", inspector.refusal);
    inspector_free(&inspector);
    return scratch_text("%s", buffer_text(&out));
}

static const char *to_site(const char *text)
{
    return outcome(inspector_for("site.test"), text);
}

Test(gate_inspector, requests_for_the_host_and_other_protocols_pass_unchanged)
{
    static const char *const cases[] = {
        SAMPLE_GET SAMPLE_POST SAMPLE_CHUNKED SAMPLE_GET,
        TO_HOST("SITE.test.:8080"),
        "POST / HTTP/1.1\r\nHost: site.test\r\nContent-Length: 36\r\n\r\n" SAMPLE_OTHER,
        SAMPLE_UPGRADE "\x81\x85 a frame\n" SAMPLE_OTHER,
        SAMPLE_UPGRADE "keys",
        "SSH-2.0-x\r\n" SAMPLE_OTHER,
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        expect_text(to_site(cases[i]), cases[i]);
}

Test(gate_inspector, nothing_of_a_request_for_another_host_passes)
{
    static const char *const befores[] = {"", SAMPLE_POST, SAMPLE_CHUNKED, SAMPLE_UPGRADE};
    static const char *const requests[] = {
        SAMPLE_OTHER,
        TO_HOST(""),
        TO_HOST("site.test.other.test"),
        TO_HOST("site.test:80@other.test"),
        TO_HOST("[site.test]"),
        TO_HOST("ｓite.test"),
        "GET http://site.test@other.test/ HTTP/1.1\r\nHost: site.test\r\n\r\n",
        "CONNECT other.test:443 HTTP/1.1\r\nHost: site.test\r\n\r\n",
    };
    for (size_t i = 0; i < LENGTH(befores); i++) {
        for (size_t j = 0; j < LENGTH(requests); j++)
            expect_text(to_site(scratch_text("%s%s", befores[i], requests[j])),
                        scratch_text("%s[its HTTP request names another host]", befores[i]));
    }
}

Test(gate_inspector, a_connection_to_an_address_may_name_any_granted_host_or_none)
{
    const char *allowed = TO_HOST("192.0.2.1") SAMPLE_GET "GET / HTTP/1.0\r\n\r\n";
    expect_text(outcome(inspector_for("192.0.2.1"), allowed), allowed);
    expect_has(outcome(inspector_for("192.0.2.1"), SAMPLE_OTHER), "another host");
}

Test(gate_inspector, a_malformed_chunk_ends_the_connection)
{
    static const char *const bodies[] = {"x\r\n", "1\r\nab\r\n", "1\r\na\n", "0\r\nA: b\n"};
    for (size_t i = 0; i < LENGTH(bodies); i++)
        expect_has(to_site(scratch_text(SAMPLE_CHUNKED_HEAD "%s", bodies[i])), "body is malformed");
}

Test(gate_inspector, an_overlong_head_is_refused_even_if_it_arrives_whole)
{
    static const char *const around[][2] = {
        {"GET / HTTP/1.1\r\nHost: site.test\r\nX: ", "\r\n\r\n"},
        {"GET /", " HTTP/1.1\r\nHost: site.test\r\n\r\n"},
        {"M", " / HTTP/1.1\r\nHost: site.test\r\n\r\n"},
    };
    for (size_t i = 0; i < LENGTH(around); i++)
        expect_text(
            to_site(scratch_text("%s%0*d%s", around[i][0], (int)LONGEST_OPENING, 0, around[i][1])),
            "[its TLS hello or HTTP head is longer than 64 KiB]");
}

Test(gate_inspector, a_released_opening_goes_on_once_and_its_end_is_still_judged)
{
    static const char *const cases[][2] = {{SAMPLE_GET, SAMPLE_GET}, {SAMPLE_OTHER, "GET /"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        cleanup(inspector_free) struct inspector inspector = inspector_for("site.test");
        auto_buffer struct buffer out = {0};
        cr_assert(inspector_feed(&inspector, cases[i][0], 5, &out) && out.length == 0);
        inspector_release(&inspector, &out);
        expect_text(out.data, "GET /");
        inspector_feed(&inspector, cases[i][0] + 5, strlen(cases[i][0]) - 5, &out);
        expect_text(out.data, cases[i][1]);
    }
}

Test(gate_inspector, for_a_proxy_a_request_is_rewritten_unless_it_upgrades)
{
    struct inspector proxied = inspector_for("site.test");
    proxied.proxy_authorization = "Proxy-Authorization: ours\r\n";
    expect_text(outcome(proxied, "POST /a HTTP/1.1\r\nHost: site.test:25\r\nConnection: x\r\n"
                                 "Proxy-Authorization: theirs\r\nContent-Length: 2\r\n\r\nhi"),
                "POST http://site.test/a HTTP/1.1\r\nHost: site.test:25\r\nContent-Length: 2\r\n"
                "Proxy-Authorization: ours\r\nConnection: close\r\n\r\nhi");
    expect_text(outcome(proxied, SAMPLE_UPGRADE SAMPLE_GET), SAMPLE_UPGRADE SAMPLE_GET);
    expect_has(outcome(proxied, SAMPLE_GET SAMPLE_UPGRADE SAMPLE_OTHER), "another host");
    expect_text(outcome(proxied, "TRACE / HTTP/1.1\r\nHost: site.test\r\n\r\n"),
                "[its HTTP method is meant for the proxy]");
}

static size_t roll(unsigned *seed, size_t sides)
{
    return (size_t)rand_r(seed) * sides / ((size_t)RAND_MAX + 1);
}

static void make_stream(unsigned *seed, struct buffer *stream)
{
    static const char *const pieces[] = {SAMPLE_GET,   SAMPLE_POST,    (SAMPLE_CHUNKED), "\r\n",
                                         SAMPLE_OTHER, SAMPLE_UPGRADE, "SSH-2.0\n"};
    if (roll(seed, 4) == 0)
        sample_hello(roll(seed, 2) ? "site.test" : "other.test", 1 + roll(seed, 99), stream);
    for (size_t count = 1 + roll(seed, 4); count; count--)
        buffer_add_text(stream, pieces[roll(seed, LENGTH(pieces))]);
    for (size_t count = roll(seed, 3); count && stream->data; count--) {
        size_t at = roll(seed, stream->length);
        stream->data[at] = "\r\n :0a\x16"[roll(seed, 8)];
    }
}

Test(gate_inspector, any_split_of_a_stream_gives_the_same_verdict_and_output)
{
    const int rounds = 5000;
    unsigned seed = 1;
    int refused = 0;
    for (int round = 0; round < rounds; round++) {
        auto_buffer struct buffer stream = {0};
        auto_buffer struct buffer whole_out = {0};
        auto_buffer struct buffer split_out = {0};
        cleanup(inspector_free) struct inspector whole = inspector_for("site.test");
        whole.proxy_authorization = round % 2 ? "" : NULL;
        cleanup(inspector_free) struct inspector split = whole;
        make_stream(&seed, &stream);
        refused += !inspector_feed(&whole, stream.data, stream.length, &whole_out);
        for (size_t at = 0, size; at < stream.length; at += size) {
            size = 1 + roll(&seed, round % 3 ? stream.length - at : 1);
            inspector_feed(&split, stream.data + at, size, &split_out);
        }
        /* After an upgrade, the start of a line goes on before it can be judged. */
        size_t early = split.passed;
        if (whole.refusal != split.refusal ||
            whole_out.length - whole.passed != split_out.length - early ||
            memcmp(buffer_text(&whole_out), buffer_text(&split_out), split_out.length - early) != 0)
            cr_assert_fail("round %d differs: %s", round, stream.data);
    }
    cr_assert(refused > rounds / 10 && refused < rounds * 9 / 10, "%d were refused", refused);
}
