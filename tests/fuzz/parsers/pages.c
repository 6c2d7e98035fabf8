/* What the researcher fetches: a Content-Type, and then a body. */
#include "castes/researcher/page.h"
#include "castes/researcher/terms.h"
#include "common/utf8.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    auto_input struct input input = input_split(bytes, length);
    auto_error struct error err = {0};
    cleanup(page_free) struct page page = {0};
    int status = page_read(&input.parts[1], input.text[0], &page, &err);
    /* HTML is read in a child, and this is all that its crash would show. */
    assert(status == 0 || !strstr(err.cause, "too tangled"));
    if (!accepted(status == 0, &err))
        return 0;
    array_each (passage, &page.passages) {
        auto_strings struct strings terms = {0};
        size_t size = strlen(passage->text);
        assert(size <= PASSAGE_LIMIT && utf8_valid_length(passage->text, size) == size);
        assert(!strpbrk(passage->text, "\r\n\x1b"));
        terms_split(passage->text, &terms);
    }
    return 0;
}
