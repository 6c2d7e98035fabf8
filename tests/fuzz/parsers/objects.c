/* A loose object in a run's evidence, as `review --check` reads it. */
#include <zlib.h>

#include "common/process.h"
#include "runner/workspace/delivery/loose.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    auto_input struct input input = input_split(bytes, length);
    auto_error struct error err = {0};
    /* Once as it is, and once compressed, which a fuzzer would hardly ever find. */
    auto_buffer struct buffer packed = {0};
    uLongf size = compressBound(length);
    assert(git_start(&err) == 0);
    assert(compress((Bytef *)buffer_reserve(&packed, size), &size, bytes, length) == Z_OK);
    auto_close int raw = memory_file(bytes, length), whole = memory_file(packed.data, size);
    auto_close int cut = memory_file(packed.data, size - 1);
    git_oid id;
    loose_hash(raw, &id);
    assert(!loose_hash(cut, &id));
    if (loose_hash(whole, &id))
        assert(strlen(input.text[0]) < length &&
               (text_starts(input.text[0], "blob ") || text_starts(input.text[0], "tree ")));
    return 0;
}
