/* Runs during the build: shortens a filter from libseccomp, which has a test for each call. The
 * kernel compiles every step each time that a job starts, so ours has one for each range of calls
 * that are treated alike. It is derived from the filter alone, and knows none of the rules. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>
#include <stdint.h>

struct program {
    struct sock_filter steps[BPF_MAXINSNS];
    int count;
};

/* Returns false if `whole` has a step that libseccomp is not known to write. */
bool program_compact(const struct program *whole, uint32_t architecture, struct program *compact);

/* Runs both on every call, of this architecture and another, with a seeded sample of arguments. */
bool programs_agree(const struct program *whole, const struct program *compact,
                    uint32_t architecture);
