/* skep-server: the HTTP API and the review page. */
#include "runner/command/commands.h"

int main(int argc, char **argv)
{
    static const struct command commands[] = {SERVER_COMMANDS(COMMAND_ROW){0}};
    return commands_main(commands, argc, argv);
}
