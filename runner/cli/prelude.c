#include "runner/cli/prelude.h"

int prelude_open(struct prelude *prelude, const struct command_line *command, char *const *argv,
                 struct error *err)
{
    int parsed = options_parse(command, argv, &prelude->operands, err);
    if (parsed != 0)
        return parsed < 0 ? -1 : 0;
    return store_open(&prelude->store, NULL, err) < 0 || runs_reap(&prelude->store, err) < 0 ? -1
                                                                                             : 1;
}

void prelude_close(struct prelude *prelude)
{
    strings_free(&prelude->operands);
    store_close(&prelude->store);
}
