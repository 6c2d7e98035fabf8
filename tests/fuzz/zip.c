#include <sys/mman.h>

#include "common/file.h"
#include "common/formats/bundle.h"
#include "tests/fuzz/fuzz.h"

/* The most that deflate can make of one byte. */
#define MOST_GROWTH 1032

static int count_bytes(void *total, const struct buffer *document, struct error *err)
{
    (void)err;
    assert(!buffer_text(document)[document->length]);
    *(size_t *)total += document->length;
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    auto_close int fd = memfd_create("zip", MFD_CLOEXEC);
    auto_error struct error err = {0};
    size_t total = 0;
    assert(fd >= 0 && write_all(fd, bytes, length) == 0);
    assert(bundle_read(fd, count_bytes, &total, &err) == 0 || err.cause);
    assert(total <= length * MOST_GROWTH);
    return 0;
}
