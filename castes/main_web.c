/* skep-worker-web. */
#include "castes/program.h"

int main(int argc, char **argv)
{
    return program_main(&web_program, argc, argv);
}
