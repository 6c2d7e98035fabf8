/* Seeded choices, and the trees that the comparisons with git are made on. */
#pragma once

#include <stdint.h>

#include "common/buffer.h"
#include "common/text.h"

struct dice {
    uint64_t state;
};

#define dice_pick(dice, choices) ((choices)[dice_roll(dice, LENGTH(choices))])

/* Always the same choices. For others, build with CPPFLAGS=-DDICE_SEED=N. */
struct dice dice_new(void);
/* From 0 to `sides` - 1. */
size_t dice_roll(struct dice *dice, size_t sides);

/* Appends one to `most` of the pieces. "@" in a piece stands for a NUL. */
void dice_text(struct dice *dice, const char *const *pieces, size_t count, size_t most,
               struct buffer *out);
/* Appends a pattern, often a malformed one, that stands a fair chance against dice_path. */
void dice_pattern(struct dice *dice, struct buffer *out);
/* A relative path, often below "a", for the caller to free. */
char *dice_path(struct dice *dice);

/* Runs a command with `paths` on its standard input, each ended by a NUL. Appends each
 * NUL-terminated field of its output. */
void ask_git(const char *command, const struct strings *paths, struct strings *fields);
