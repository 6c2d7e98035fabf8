#include <errno.h>
#include <signal.h>
#include <stdio.h>

#include "common/contract/contract.h"
#include "common/process.h"
#include "runner/command/commands.h"

static int dispatch(const struct command *commands, char *const *words, struct error *err)
{
    for (size_t i = 0; commands[i].name; i++) {
        if (text_is(words[0], commands[i].name))
            return commands[i].run(words + 1, err);
    }
    return error_usage(err, "this program is started by skep; see: skep --help");
}

int commands_main(const struct command *commands, int argc, char **argv)
{
    process_secure_stdio();
    /* Inherited as ignored, this would make the kernel throw away our children's statuses. */
    signal(SIGCHLD, SIG_DFL);
    auto_error struct error err = {0};
    int status = dispatch(commands, argv + (argc > 0), &err);
    if (status >= 0 && (fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE)
        status = error_errno(&err, "cannot write to standard output");
    if (status >= 0)
        return status;
    error_print(&err);
    return err.usage ? EXIT_USAGE : state_exit_code(STATE_FAILED);
}
