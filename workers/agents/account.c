#include "workers/agents/account.h"

#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/path.h"
#include "common/utf8.h"
#include "workers/baseline.h"
#include "workers/kit/commands.h"
#include "workers/kit/excerpt.h"

/* The supervisor replays commands whose purpose starts with "verif": an agent's never does. */
#define PURPOSE "tool"

void account_show(const char *text)
{
    auto_free char *line = format("%s\n", text);
    write_all(STDOUT_FILENO, line, strlen(line));
}

void account_message(struct account *account, const char *text)
{
    auto_free char *message = text_trim(text);
    if (!*message)
        return;
    account_show(message);
    replace_text(&account->message, take(message));
}

void account_failure(struct account *account, const char *text)
{
    const char *open = strchr(text, '{'), *close = strrchr(text, '}');
    auto_error struct error not_json = {0};
    auto_json cJSON *body =
        open && close > open ? json_parse(open, (size_t)(close + 1 - open), JSON_LOSSY, &not_json)
                             : NULL;
    const char *words = json_text(json_get(body, "error"), "message", NULL);
    replace_text(&account->failure,
                 words ? format("%.*s%s", (int)(open - text), text, words) : text_trim(text));
}

void account_begin_command(struct account *account, const char *id, const char *command)
{
    *array_add(&account->calls) = (struct call){
        .id = copy_text(id),
        .command = copy_text(command),
        .listed = work_announce_command(account->work, PURPOSE, command),
        .start_ms = clock_steady_ms(),
    };
}

void account_begin_edit(struct account *account, const char *id, const char *path)
{
    *array_add(&account->calls) = (struct call){.id = copy_text(id), .path = copy_text(path)};
}

struct call *account_call(const struct account *account, const char *id)
{
    array_each (call, &account->calls) {
        if (text_is(id, call->id))
            return call;
    }
    return NULL;
}

void account_end_command(struct account *account, struct call *call, int status, const char *output)
{
    auto_buffer struct buffer tail = {0};
    excerpt_follow(&tail, output, strlen(output));
    auto_ending struct ending ending = {
        .status = status,
        .out = utf8_repair(buffer_text(&tail), tail.length),
        .errors = copy_text(""),
    };
    if (call->listed)
        work_record_command(account->work, PURPOSE, call->command, &ending,
                            clock_steady_ms() - call->start_ms);
    account_drop_call(account, call);
}

void account_drop_call(struct account *account, struct call *call)
{
    free_at(&call->id);
    free_at(&call->command);
    free_at(&call->path);
    *call = account->calls.items[--account->calls.count];
}

void account_edit(struct account *account, const char *path, const char *change)
{
    auto_free char *absolute = path_absolute(path);
    const char *relative = path_within(absolute, account->work->top);
    if (!relative || !*relative || account->edits++ >= FILE_EVENTS_LIMIT)
        return;
    cJSON *payload = json_object();
    json_set_text(payload, "path", relative);
    json_set_text(payload, "change", change);
    journal_add(&account->work->journal, "file.changed", payload);
    /* The closing comparison with the base then announces only the files that commands changed. */
    strings_add(&account->work->changed_files, relative);
    strings_sort(&account->work->changed_files);
}

void account_free(struct account *account)
{
    while (account->calls.count)
        account_drop_call(account, account->calls.items);
    free_at(&account->calls.items);
    free_at(&account->message);
    free_at(&account->failure);
    strings_free(&account->refused);
}
