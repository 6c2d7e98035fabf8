/* skep-remote: the commands that speak HTTP on the trusted side. */
#include "runner/command/commands.h"

int main(int argc, char **argv)
{
    static const struct command commands[] = {
        REMOTE_COMMANDS(COMMAND_ROW){"temporal-worker", command_temporal_worker}, {0}};
    return commands_main(commands, argc, argv);
}
