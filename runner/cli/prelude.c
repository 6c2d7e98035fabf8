#include "runner/cli/prelude.h"

#include "runner/supervisor/approval.h"
#include "runner/workspace/mirror.h"

int prelude_open(struct prelude *prelude, const struct command_line *command, char *const *argv,
                 struct error *err)
{
    int parsed = options_parse(command, argv, &prelude->operands, err);
    if (parsed != 0)
        return parsed < 0 ? -1 : 0;
    return prelude_recover(prelude, err) < 0 ? -1 : 1;
}

int prelude_recover(struct prelude *prelude, struct error *err)
{
    store_close(&prelude->store);
    if (store_open(&prelude->store, NULL, err) < 0 ||
        (prelude->abandoned = runs_reap(&prelude->store, err)) < 0)
        return -1;
    mirror_drop_drafts(prelude->store.path);
    return approval_recover(&prelude->store, err);
}

void prelude_close(struct prelude *prelude)
{
    strings_free(&prelude->operands);
    store_close(&prelude->store);
}
