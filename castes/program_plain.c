/* The castes that need no HTTP client and read no zip. */
#include "castes/perform.h"
#include "castes/program.h"

static const struct performer performers[] = {
    {"coding", coding_perform},
    {"script", script_perform},
    {"verifier", verifier_perform},
    {"curator", curator_perform},
    {0},
};

const struct program plain_program = {.name = "skep-worker", .performers = performers};
