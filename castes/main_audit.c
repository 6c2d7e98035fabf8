/* skep-worker-audit. It reads zips, and libzip loads a crypto library, which the other castes are
 * spared. */
#include "castes/perform.h"
#include "castes/program.h"
#include "common/contract/inputs.h"

int main(int argc, char **argv)
{
    static const struct performer performers[] = {{"audit", audit_perform}, {0}};
    static const struct program program = {.name = "skep-worker-audit", .performers = performers};
    if (argc == 3 && text_is(argv[1], AUDIT_BUMP_OPTION))
        return audit_bump_main(argv[2]);
    return program_main(&program, argc, argv);
}
