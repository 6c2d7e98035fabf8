/* The syscall filter at run time: loading it, and answering for the calls that it stops. */
#pragma once

#include <stdint.h>

#include "common/error.h"
#include "sandbox/rename.h"

#define REFUSALS_MAX 96

struct refusal {
    int number;
    int error;
    const char *name;
    const char *reason;
    bool nesting; /* --allow-nested allows it */
};

/* Ends with a zeroed row. */
extern const struct refusal refusals[];

/* Confines the caller. `listener` gets the descriptor for filter_answer; or -1 if an outer filter
 * has the one listener that the kernel allows, and denials are then enforced but not seen. */
int filter_load(bool watch_renames, bool nested, int *listener, struct error *err);

int filter_load_for_gate(struct error *err);
int filter_load_for_inspector(struct error *err);

/* Answers one waiting call, and counts it in `denials` (indexed like `refusals`) if it is one. */
void filter_answer(int listener, const struct overlays *overlays, uint64_t *denials);
