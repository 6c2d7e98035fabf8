/* skep-worker. */
#include "castes/program.h"

int main(int argc, char **argv)
{
    return program_main(&plain_program, argc, argv);
}
