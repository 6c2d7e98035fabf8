#include "sandbox/gate/tls.h"

#include "common/text.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    auto_free char *name = NULL;
    auto_free char *early_name = NULL;
    enum reading reading = tls_read_hello(bytes, length, &name);
    enum reading early = tls_read_hello(bytes, length / 2, &early_name);
    assert(!name || reading == READING_DONE);
    /* More bytes never change a verdict. */
    assert(early == READING_INCOMPLETE || early == reading);
    assert(!early_name || text_is(name, early_name));
    return 0;
}
