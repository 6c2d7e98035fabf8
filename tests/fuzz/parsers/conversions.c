/* Line ends, ident and encodings, between a blob and a file. */
#include "common/formats/git/convert.h"
#include "tests/fuzz/input.h"

#define BLOB_ID "0123456789012345678901234567890123456789"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    auto_input struct input input = input_split(bytes, length);
    auto_error struct error err = {0};
    static const char *const encodings[] = {NULL,     "UTF-16", "UTF-16LE", "UTF-16LE-BOM",
                                            "UTF-32", "UTF-8",  "latin1",   ""};
    unsigned choice = (unsigned char)*input.text[0];
    const struct conversion conversion = {.line_ends = (choice & 3) % 3,
                                          .checkout_crlf = choice & 4,
                                          .ident = choice & 8,
                                          .encoding = encodings[(choice >> 4) % LENGTH(encodings)]};
    const struct buffer *content = &input.parts[1];
    auto_buffer struct buffer blob = {0}, file = {0};
    buffer_add(&blob, content->data, content->length);
    buffer_add(&file, content->data, content->length);
    accepted(convert_to_blob(&conversion, choice & 128 ? &input.parts[2] : NULL, &blob, &err) == 0,
             &err);
    convert_to_file(&conversion, BLOB_ID, &file);
    assert(blob.length <= 4 * content->length && file.length <= 48 * content->length + 4);
    assert(conversion_is_active(&conversion) ||
           (same_bytes(&blob, content) && same_bytes(&file, content)));
    return 0;
}
