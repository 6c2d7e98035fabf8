/* working-tree-encoding: between a file's encoding and the UTF-8 of its blob, through iconv.
 * Both directions work in place, and give up rather than grow the content more than fourfold. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

bool encoding_is_utf8(const char *encoding);

/* Fails where `git add` does, leaving the content as it was. */
int encoding_decode(const char *encoding, struct buffer *content, struct error *err);

/* Like a checkout, it leaves content that it cannot encode as it is. */
void encoding_encode(const char *encoding, struct buffer *content);
