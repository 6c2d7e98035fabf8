#include "sandbox/gate/http.h"

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    const char *text = (const char *)bytes;
    uint64_t size;
    size_t used;
    if (http_read_chunk_size(text, length, &size, &used) == READING_DONE)
        assert(used <= length);
    enum reading opening = http_read_opening(text, length, 8080);
    cleanup(http_head_free) struct http_head head = {0};
    if (http_read_head(text, length, &head) != READING_DONE)
        return 0;
    /* No request passes for another protocol. */
    assert(opening == READING_DONE && head.length <= length);
    if (text_is(head.method, "CONNECT"))
        return 0;

    /* A proxy reads the same body's end, and the destination that we gave it. */
    auto_buffer struct buffer out = {0};
    cleanup(http_head_free) struct http_head again = {0};
    http_write_for_proxy(&head, "site.test", "", &out);
    enum reading reading = http_read_head(out.data, out.length, &again);
    assert(reading == READING_DONE && again.length == out.length);
    assert(again.chunked == head.chunked && again.body_length == head.body_length);
    assert(text_is(again.hosts.items[0], "site.test"));
    return 0;
}
