/* The castes that speak HTTP. Loading libcurl takes longer than building a sandbox, so the others
 * are spared it. */
#include "castes/perform.h"
#include "castes/program.h"

static const struct performer performers[] = {
    {"coding", coding_web_perform},
    {"researcher", researcher_perform},
    {"reviewer", reviewer_perform},
    {"document", document_perform},
    {0},
};

const struct program web_program = {.name = "skep-worker-web", .performers = performers};
