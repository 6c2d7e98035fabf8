/* Decoding a page or a file into UTF-8, much as a browser does. */
#pragma once

#include "common/buffer.h"

/* The encoding comes from a byte-order mark, else the Content-Type, else an HTML page's <meta>,
 * else the bytes. What cannot be decoded becomes U+FFFD. The caller frees the result. */
char *charset_decode(const struct buffer *body, const char *content_type, bool is_html);
