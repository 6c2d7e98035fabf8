/* Replacing secret values with a mark, in text or in a stream of bytes. Only a value as it stands
 * is found: this keeps accidents out of logs, and is no defence against a job that encodes it. */
#pragma once

#include "common/json.h"

#define MASK_MARK "[masked]"

/* It borrows `secrets`, and owns `held`. */
struct mask {
    const struct strings *secrets;
    struct buffer held;
    bool found;
};

/* Appends to `out` all that is known not to be the start of a secret. */
void mask_add(struct mask *mask, const char *bytes, size_t length, struct buffer *out);
/* Appends the rest, and frees `held`. */
void mask_end(struct mask *mask, struct buffer *out);

/* The caller frees the result. */
char *mask_text(const struct strings *secrets, const char *text);
/* Masks every string in a tree, in place. */
void mask_json(const struct strings *secrets, cJSON *value);
bool mask_finds(const struct strings *secrets, const char *bytes, size_t length);

/* Adds a value to a list of secrets, with its spelling in JSON and in lower case, and each long
 * line of it. */
void secrets_add(struct strings *secrets, const char *value);
