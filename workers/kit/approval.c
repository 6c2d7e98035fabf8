#include "workers/kit/approval.h"

#include <string.h>

#include "common/contract/message.h"
#include "common/words.h"
#include "policy/commands.h"

/* The request is one event, and JSON may spell a byte with six. */
#define REQUEST_LIMIT (EVENT_LINE_LIMIT / 8)
#define NAMED_COMMAND_LIMIT 120

static int list_unallowed(const struct task *task, const struct strings *commands,
                          struct strings *unallowed, struct error *err)
{
    size_t size = 0;
    strings_each (command, commands) {
        auto_strings struct strings argv = {0};
        command_argv(command, &argv);
        auto_free char *spelled = words_join(argv.items);
        if (command_allowed(&argv, &task->shell_allowlist, &task->approved_commands) ||
            strings_has(unallowed, spelled))
            continue;
        size += strlen(spelled);
        if (size > REQUEST_LIMIT) {
            error_usage(err, "the commands that need approval are over %zu KiB in all",
                        REQUEST_LIMIT / KIB);
            return error_fix(err, "write them to a file in a step, and run that");
        }
        strings_adopt(unallowed, take(spelled));
    }
    return 0;
}

static char *describe(const struct strings *unallowed)
{
    auto_free char *first = text_headline(unallowed->items[0], NAMED_COMMAND_LIMIT);
    if (unallowed->count == 1)
        return format("`%s` is not on the shell allow-list, and needs approval", first);
    return format("`%s` and %zu more are not on the shell allow-list, and need approval", first,
                  unallowed->count - 1);
}

static void send_request(struct work *work, const char *reason, const struct strings *unallowed)
{
    cJSON *payload = json_object();
    json_set_text(payload, "action", "shell.run");
    json_set_text(payload, "reason", reason);
    cJSON *decision = json_set(payload, "decision", json_object());
    json_set_text(decision, "verdict", "require_approval");
    json_set_text(decision, "reason", "not on the shell allow-list");
    json_set(payload, "commands", commands_to_json(unallowed));
    journal_add(&work->journal, "approval.requested", payload);
}

int work_require_commands(struct work *work, const struct strings *commands, struct error *err)
{
    auto_strings struct strings unallowed = {0};
    if (work->task->shell_limited && list_unallowed(work->task, commands, &unallowed, err) < 0)
        return -1;
    if (!unallowed.count)
        return 0;
    auto_free char *reason = describe(&unallowed);
    send_request(work, reason, &unallowed);
    work->awaits_approval = true;
    return error_set(err, "%s", reason);
}
