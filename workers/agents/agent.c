#include "workers/agents/agent.h"

#include <string.h>

#include "common/file.h"
#include "workers/agents/prompt.h"
#include "workers/kit/approval.h"
#include "workers/kit/commands.h"

/* A line can quote a whole file. One that is longer still is skipped. */
#define LINE_LIMIT (32 * MIB)

static const struct agent *const agents[] = {&claude_agent, &codex_agent, &aider_agent, NULL};

const struct agent *agent_named(const char *name)
{
    const struct agent *const *agent = agents;
    while (*agent && !text_is(name, (*agent)->name))
        agent++;
    return *agent;
}

void errand_option(struct errand *errand, const char *option, const char *value)
{
    if (!value)
        return;
    strings_add(&errand->argv, option);
    strings_add(&errand->argv, value);
}

static void errand_free(struct errand *errand)
{
    account_free(&errand->account);
    strings_free(&errand->argv);
    strings_free(&errand->settings);
    free_at(&errand->prompt);
}

struct reader {
    const struct agent *agent;
    struct errand *errand;
    struct buffer line;
};

static void read_line(const struct reader *reader)
{
    const char *line = buffer_text(&reader->line);
    if (reader->agent->read_line) {
        reader->agent->read_line(reader->errand, line);
        return;
    }
    auto_error struct error not_json = {0};
    auto_json cJSON *event = json_parse(line, reader->line.length, JSON_LOSSY, &not_json);
    if (cJSON_IsObject(event))
        reader->agent->read_event(&reader->errand->account, event);
    else if (*line)
        account_show(line);
}

static void end_line(struct reader *reader)
{
    if (reader->line.length > LINE_LIMIT)
        work_note("skipped a line of over %zu MiB from %s", LINE_LIMIT / MIB, reader->agent->name);
    else
        read_line(reader);
    buffer_free(&reader->line);
}

static void take_output(void *context, const char *bytes, size_t length)
{
    struct reader *reader = context;
    const struct script *script = reader->errand->script;
    if (script && write_all(script->transcript, bytes, length) < 0)
        account_failure(&reader->errand->account, "its responses cannot be kept");
    for (const char *end = bytes + length; bytes < end;) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        if (reader->line.length <= LINE_LIMIT)
            buffer_add(&reader->line, bytes, (size_t)((newline ? newline : end) - bytes));
        if (!newline)
            return;
        end_line(reader);
        bytes = newline + 1;
    }
}

static int follow(const struct agent *agent, struct errand *errand, struct ending *ending,
                  struct error *err)
{
    struct reader reader = {.agent = agent, .errand = errand};
    struct launch launch = {
        .argv = errand->argv.items,
        .settings = &errand->settings,
        .input = errand->prompt,
        .listener = take_output,
        .context = &reader,
        .private_output = true,
    };
    int started = work_run(errand->account.work, "agent", &launch, ending, err);
    if (reader.line.length)
        end_line(&reader);
    return started;
}

/* The agent's own word comes before its status, which can be 0 after an API error. */
static int conclude(const struct agent *agent, const struct account *account,
                    const struct ending *ending, struct error *err)
{
    if (account->failure)
        return error_set(err, "%s failed: %s", agent->name, account->failure);
    if (ending->status != 0) {
        auto_free char *cause = ending_text(ending, agent->name);
        return error_set(err, "%s", cause);
    }
    if (account->message) {
        work_summarise(account->work, "%s", account->message);
        replace_text(&account->work->last_message, copy_text(account->message));
    }
    return work_require_commands(account->work, &account->refused, err);
}

static void add_each(struct strings *list, const char *const *texts)
{
    for (; texts && *texts; texts++)
        strings_add(list, *texts);
}

int agent_run(const struct agent *agent, const struct strings *command, const struct script *script,
              struct work *work, struct error *err)
{
    cleanup(errand_free) struct errand errand = {
        .account = {.work = work},
        .script = script,
        .prompt = script ? copy_text(script->prompt) : prompt_compose(work),
    };
    strings_add_all(&errand.argv, command);
    add_each(&errand.argv, agent->arguments);
    add_each(&errand.settings, agent->settings);

    auto_ending struct ending ending = {0};
    bool ran = agent->prepare(&errand, err) == 0 && follow(agent, &errand, &ending, err) == 0;
    if (agent->tidy)
        agent->tidy(&errand);
    return ran ? conclude(agent, &errand.account, &ending, err) : -1;
}

int agent_connect(const struct agent *agent, struct strings *settings, struct error *err)
{
    add_each(settings, agent->settings);
    return agent->connect(settings, err);
}
