/* Splitting a patch for the reviewer's model. */
#include <string.h>

#include "castes/reviewer/parts.h"
#include "common/utf8.h"
#include "tests/fuzz/fuzz.h"

/* Small, so that short inputs are split. */
#define LIMIT 256

/* Below its title, no line of a piece can pass for one of the prompt's own. */
static void check_margins(const char *text)
{
    for (const char *at = text; (at = strchr(at, '\n')) && *++at;)
        assert(strchr(" 0123456789", *at) || text_starts(at, "[binary content"));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    auto_buffer struct buffer patch = {0};
    cleanup(parts_free) struct parts parts = {0};
    buffer_add(&patch, bytes, length);
    parts_make(&patch, LIMIT, &parts);
    size_t part = 0, size = 0;
    array_each (piece, &parts.pieces) {
        const char *text = buffer_text(&piece->text);
        assert(strlen(text) == piece->text.length);
        assert(utf8_valid_length(text, piece->text.length) == piece->text.length);
        assert(strings_has_sorted(&parts.paths, piece->path));
        check_margins(text);
        /* No part is empty, and only one that is a single piece may be over the limit. */
        assert(piece->part == part || (size && piece->part == part + 1));
        size = piece->text.length + (piece->part == part ? size : 0);
        assert(size <= LIMIT || size == piece->text.length);
        part = piece->part;
    }
    assert(parts.count == (size ? part + 1 : 0));
    array_each (omission, &parts.omissions)
        assert(strings_has_sorted(&parts.paths, omission->path));
    return 0;
}
