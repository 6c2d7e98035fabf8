/* What the worker programs share: each performs one task inside the sandbox, speaking the worker
 * contract. They differ only in their castes, and so in the libraries that they load. */
#pragma once

#include "workers/kit/work.h"

struct performer {
    const char *caste;
    int (*perform)(struct work *work, struct error *err);
};

/* Apart from the registry, which must link without the castes' code. */
struct program {
    const char *name;
    const struct performer *performers; /* ends with a zeroed row */
};

/* Each is in a file of its own, so that linking one does not bring in the other's castes. */
extern const struct program plain_program;
extern const struct program web_program;

/* Gives the exit status. */
int program_main(const struct program *program, int argc, char **argv);
