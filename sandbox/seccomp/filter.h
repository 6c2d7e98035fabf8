/* The syscall filter at run time: loading it, and answering for the calls that it stops. */
#pragma once

#include <stdint.h>

#include "common/error.h"
#include "sandbox/rename.h"
#include "sandbox/seccomp/traced.h"
#include "sandbox/trace/tracer.h"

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

/* Which of the calls that are allowed pid 1 sees first. */
enum watched {
    WATCH_NONE,
    WATCH_RENAMES,
    WATCH_PATHS
};

/* Confines the caller. `listener` gets the descriptor for filter_answer; or -1 if an outer filter
 * has the one listener that the kernel allows, and denials are then enforced but not seen.
 * For `shows_cgroup`, see cgroup_type.h. */
int filter_load(enum watched watched, bool nested, bool shows_cgroup, int *listener,
                struct error *err);

int filter_load_for_gate(struct error *err);
int filter_load_for_inspector(struct error *err);
int filter_load_for_listener(struct error *err);

/* Answers one waiting call, and counts it in `denials` (indexed like `refusals`) if it is one.
 * `tracer` is NULL unless the filter watches paths. Returns false, with the call unanswered, if
 * it is a rename that must end the job. */
bool filter_answer(int listener, const struct overlays *overlays, struct tracer *tracer,
                   uint64_t *denials);
