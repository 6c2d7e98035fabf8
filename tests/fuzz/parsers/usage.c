/* The broker's count of tokens, which must not depend on how a reply is cut up. */
#include "sandbox/gate/meter.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    const char *text = (const char *)bytes;
    struct meter whole = {0}, pieces = {0};
    meter_add(&whole, text, length);
    for (size_t at = 0, size; at < length; at += size) {
        size = bytes[at] % 16 + 1U < length - at ? bytes[at] % 16 + 1U : length - at;
        struct tokens before = pieces.tokens;
        meter_add(&pieces, text + at, size);
        assert(pieces.tokens.input >= before.input && pieces.tokens.output >= before.output);
    }
    meter_end(&whole);
    meter_end(&pieces);
    assert(whole.tokens.input == pieces.tokens.input &&
           whole.tokens.output == pieces.tokens.output);
    return 0;
}
