/* The header lines of a reply from libcurl, whose own lookup came only in 7.83. */
#pragma once

#include "common/text.h"

/* For CURLOPT_HEADERFUNCTION, with a `struct strings` as its data. It keeps the last reply's lines,
 * and fails the transfer with CURLE_WRITE_ERROR if there are too many. */
size_t reply_headers_add(char *bytes, size_t size, size_t count, void *headers);
/* The value of the first header of that name, which points into the lines; or NULL. */
const char *reply_headers_find(const struct strings *headers, const char *name);
