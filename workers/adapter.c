#include "workers/adapter.h"

#include <stdlib.h>
#include <string.h>

#include "common/beneath.h"
#include "common/pasted.h"
#include "common/words.h"
#include "workers/agents/agent.h"
#include "workers/editor.h"
#include "workers/kit/commands.h"
#include "workers/kit/excerpt.h"

int adapter_command(const struct worker *worker, struct strings *argv, struct error *err)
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
    return words_split(command, argv, err) < 0 ? error_context(err, "%s", variable) : 0;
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

struct adapter {
    const struct agent *agent;
    struct strings argv;
};

static void adapter_free(struct adapter *adapter)
{
    strings_free(&adapter->argv);
}

static int run_known(struct work *work, void *context, struct error *err)
{
    const struct adapter *adapter = context;
    return agent_run(adapter->agent, &adapter->argv, NULL, work, err);
}

/* Of any other program we have only its status and its last words. */
static int run_unknown(struct work *work, void *context, struct error *err)
{
    const struct adapter *adapter = context;
    struct launch launch = {.argv = adapter->argv.items};
    auto_ending struct ending ending = {0};
    if (work_run(work, "agent", &launch, &ending, err) < 0)
        return -1;
    if (ending.status != 0) {
        auto_free char *cause = ending_text(&ending, launch.argv[0]);
        return error_set(err, "%s", cause);
    }
    auto_free char *last_words = excerpt_last_line(ending.out);
    if (*last_words)
        work_summarise(work, "%s", last_words);
    return 0;
}

int adapter_perform(const struct worker *worker, struct work *work, struct error *err)
{
    cleanup(adapter_free) struct adapter adapter = {.agent = agent_named(worker->name)};
    if (adapter_command(worker, &adapter.argv, err) < 0 ||
        (!adapter.agent && add_instructions(work->task->instructions, &adapter.argv, err) < 0))
        return -1;
    struct editor editor = {.edit = adapter.agent ? run_known : run_unknown, .context = &adapter};
    return editor_perform(&editor, work, err);
}
