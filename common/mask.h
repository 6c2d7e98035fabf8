/* Replacing secret values with a mark, in text or in a stream of bytes. A value is found in the
 * spellings that ordinary tools give it. That stops accidents, not a job that means to hide one. */
#pragma once

#include "common/json.h"

#define MASK_MARK "[masked]"

/* It borrows `secrets`, and owns `held`. Each of `secrets` is also found with any of its bytes
 * written as in a URL or in JSON, when it is wrapped in lines, and when colours interrupt it. */
struct mask {
    const struct strings *secrets;
    struct buffer held;
    bool found;
};

/* Appends to `out` all that is known not to be the start of a secret. */
void mask_add(struct mask *mask, const char *bytes, size_t length, struct buffer *out);
/* Appends the rest, and frees `held`. */
void mask_end(struct mask *mask, struct buffer *out);
/* In place of those two: whether the stream so far holds a secret. */
bool mask_search(struct mask *mask, const char *bytes, size_t length);
/* Makes it ready for another stream. */
void mask_reset(struct mask *mask);

/* The caller frees the result. */
char *mask_text(const struct strings *secrets, const char *text);
/* Masks every string in a tree, in place. */
void mask_json(const struct strings *secrets, cJSON *value);
bool mask_finds(const struct strings *secrets, const char *bytes, size_t length);

/* A line break is passed over only after this many bytes of a secret. Otherwise every line that
 * ends in a secret's first letter would be held back until the next one came. */
#define MASK_BEFORE_BREAK 3
/* For each byte of a secret, on average. It bounds what a stream has held back. */
#define MASK_LONGEST_SPELLING 80

/* secrets.c: adds a value to a list of secrets, with its spellings in JSON, lower case, base64 and
 * hex, each long line of it, and the passwords in it. */
void secrets_add(struct strings *secrets, const char *value);
/* Adds only the passwords of the URLs and connection strings in `text`. One that could be an
 * ordinary word is found only beside what marks it as a password, and a stock one not at all. */
void secrets_add_passwords(struct strings *secrets, const char *text);
/* Whether it is a default or a placeholder, such as "postgres" or "test_password1". Those are no
 * secret, and honest work is full of them. */
bool password_is_stock(const char *password);
