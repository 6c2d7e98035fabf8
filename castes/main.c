/* skep-worker. */
#include "castes/perform.h"
#include "castes/program.h"
#include "common/contract/inputs.h"

int main(int argc, char **argv)
{
    if (argc == 3 && text_is(argv[1], AUDIT_BUMP_OPTION))
        return audit_bump_main(argv[2]);
    return program_main(&plain_program, argc, argv);
}
