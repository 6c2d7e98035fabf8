/* skep-worker-web. */
#include "castes/program.h"
#include "common/contract/provider.h"
#include "workers/provider/check.h"

int main(int argc, char **argv)
{
    if (argc == 2 && text_is(argv[1], PROVIDER_CHECK_OPTION))
        return provider_check();
    return program_main(&web_program, argc, argv);
}
