#include "workers/adapter.h"

#include <stdlib.h>
#include <string.h>

#include "common/beneath.h"
#include "common/words.h"
#include "workers/editor.h"
#include "workers/kit/commands.h"
#include "workers/kit/excerpt.h"
#include "workers/kit/pasted.h"

static int read_command(const struct worker *worker, struct strings *argv, struct error *err)
{
    const char *variable = worker->command_variable;
    const char *command = getenv(variable);
    if (!command || !*pasted_skip_blank_lines(command))
        command = worker->default_command;
    if (!command) {
        error_usage(err, "the %s worker has no command: %s is empty or not set in the sandbox",
                    worker->name, variable);
        return error_fix(err,
                         "set it and pass it in: %s='my-agent --prompt' skep run --worker %s "
                         "--env-allow %s ...",
                         variable, worker->name, variable);
    }
    if (words_split(command, argv, err) < 0)
        return error_context(err, "%s", variable);
    for (const char *const *argument = worker->arguments; argument && *argument; argument++)
        strings_add(argv, *argument);
    return 0;
}

static int add_instructions(const char *instructions, struct strings *argv, struct error *err)
{
    size_t length = strlen(instructions);
    if (length >= ARGUMENT_LIMIT) {
        auto_free char *limit = size_text(ARGUMENT_LIMIT);
        error_usage(err, "the instructions are %zu bytes, and one argument must be under %s",
                    length, limit);
        return error_fix(err, "put the long part in a file, grant it with --ro PATH, and name it "
                              "in the instructions");
    }
    strings_add(argv, instructions);
    return 0;
}

static int run_agent(struct work *work, void *context, struct error *err)
{
    const struct launch *launch = context;
    auto_ending struct ending ending = {0};
    if (work_run(work, "agent", launch, &ending, err) < 0)
        return -1;
    if (ending.status != 0) {
        auto_free char *cause = ending_text(&ending, launch->argv[0]);
        return error_set(err, "%s", cause);
    }
    auto_free char *last_words = excerpt_last_line(ending.out);
    if (*last_words)
        work_summarise(work, "%s", last_words);
    return 0;
}

int adapter_perform(const struct worker *worker, struct work *work, struct error *err)
{
    const char *instructions = work->task->instructions;
    auto_strings struct strings argv = {0};
    if (read_command(worker, &argv, err) < 0 ||
        (!worker->prompt_on_stdin && add_instructions(instructions, &argv, err) < 0))
        return -1;
    struct launch launch = {
        .argv = argv.items,
        .input = worker->prompt_on_stdin ? instructions : NULL,
    };
    return editor_perform(&(struct editor){.edit = run_agent, .context = &launch}, work, err);
}
