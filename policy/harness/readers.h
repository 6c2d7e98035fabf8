/* What the base's tests and its source import or name. Each is read when first asked for, and only
 * as far as is cheap. */
#pragma once

#include "policy/harness/references.h"

struct reader {
    char *path;
    struct strings references; /* sorted */
    bool runs_programs;
};

/* It owns its members. */
struct readers {
    struct reader *items;
    size_t count;
    struct strings references; /* of them all, sorted */
    size_t bytes;
    bool is_read, is_partial;
};

/* Start from one that is zeroed but for the question. */
struct base_readers {
    const struct harness_question *question;
    struct readers tests, sources;
};

/* Those that were seen to run, and those in the usual places. */
const struct readers *readers_tests(struct base_readers *base);
const struct readers *readers_sources(struct base_readers *base);
void base_readers_free(struct base_readers *base);
