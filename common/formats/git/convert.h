/* Git's built-in conversions between a blob and a file: line ends, ident and encoding, as in a
 * clone with no configuration. No external filter runs. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

enum line_ends {
    LINE_ENDS_KEPT,
    LINE_ENDS_TEXT,
    LINE_ENDS_AUTO,
};

/* A zeroed struct converts nothing. */
struct conversion {
    enum line_ends line_ends;
    bool checkout_crlf;
    bool ident;
    const char *encoding; /* working-tree-encoding, or NULL; "" if it is set without a value */
    const char *filter;   /* the name of the filter that git would look for, or NULL */
};

/* Whether either direction can change a byte. */
bool conversion_is_active(const struct conversion *conversion);

/* What `git add` stores for `content`, in place. `indexed` is the blob that the path has now, or
 * NULL. Fails where git does; the error does not name the path. */
int convert_to_blob(const struct conversion *conversion, const struct buffer *indexed,
                    struct buffer *content, struct error *err);

/* What a checkout writes for the blob `content`, whose id is `blob_id` in hexadecimal, in place.
 * Content that does not fit the encoding stays in UTF-8. At worst, ident makes it 12 times as long
 * (line ends twice), and an encoding then 4 times. */
void convert_to_file(const struct conversion *conversion, const char *blob_id,
                     struct buffer *content);
