/* The first byte chooses the port, a proxy and the size of the pieces. The rest is the stream. */
#include "sandbox/gate/inspector.h"

#include <string.h>

#include "tests/fuzz/fuzz.h"

static const struct strings grants = {(char *[]){"site.test", NULL}, 1};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    if (length == 0)
        return 0;
    const char *stream = (const char *)bytes + 1;
    size_t piece = 1 + bytes[0] / 4U;
    bool proxied = bytes[0] & 1;
    length--;
    cleanup(inspector_free) struct inspector whole = {"site.test", bytes[0] & 2 ? 443 : 80, &grants,
                                                      .proxy_authorization = proxied ? "" : NULL};
    cleanup(inspector_free) struct inspector split = whole;
    auto_buffer struct buffer whole_out = {0};
    auto_buffer struct buffer split_out = {0};
    inspector_feed(&whole, stream, length, &whole_out);
    for (size_t at = 0; at < length; at += piece)
        inspector_feed(&split, stream + at, piece < length - at ? piece : length - at, &split_out);

    size_t judged = whole_out.length - whole.passed;
    assert(whole.refusal == split.refusal && judged == split_out.length - split.passed);
    assert(memcmp(buffer_text(&whole_out), buffer_text(&split_out), judged) == 0);
    assert(proxied || memcmp(buffer_text(&split_out), stream, split_out.length) == 0);
    assert(proxied || whole.refusal || judged + whole.held.length == length);
    return 0;
}
