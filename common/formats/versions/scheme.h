/* What each way of numbering versions provides, and the numbers that both are made of. */
#pragma once

#include "common/buffer.h"

/* Ends a part of a key, and sorts below all that could continue it. */
#define KEY_END '\1'

/* Digits without their leading zeros, borrowed from a version. Zero has no length. */
struct number {
    const char *digits;
    size_t length;
};

/* Moves past the digits at `*at`. False, with a zero, if there are none. */
bool number_read(const char **at, struct number *number);
void number_add_key(struct buffer *key, struct number number);
void number_add_text(struct buffer *text, struct number number);

/* It owns both buffers. */
struct reading {
    struct buffer key;
    struct buffer normal;
    size_t series; /* how much of the key compatible versions share */
    bool prerelease;
    bool loose; /* readable, but not as the scheme spells a version */
};

/* Each fills a zeroed reading, or is false. */
bool pep440_read(const char *text, struct reading *reading);
bool semver_read(const char *text, struct reading *reading);
