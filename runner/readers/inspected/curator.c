/* Parsing and screening a curator's inbox and its proposals. */
#include "policy/inbox.h"
#include "policy/notes.h"
#include "runner/readers/inspected/operations.h"

static int take_file(struct message *request, const char **name, struct buffer *text,
                     struct error *err)
{
    size_t length;
    *name = message_take_text(request);
    const char *bytes = message_take_bytes(request, &length);
    buffer_add(text, bytes, length);
    return message_finish(request, err);
}

/* The count, and then those texts of each row. */
static void put_rows(struct message *answer, const cJSON *rows, const char *const *keys)
{
    message_put_number(answer, (int64_t)json_count(rows));
    json_each (row, rows) {
        for (const char *const *key = keys; *key; key++)
            message_put_text(answer, json_text(row, *key, ""));
    }
}

int operation_read_inbox(struct operation_call *call, struct error *err)
{
    const char *name;
    auto_buffer struct buffer text = {0};
    if (take_file(&call->request, &name, &text, err) < 0)
        return -1;
    auto_json cJSON *inbox = inbox_parse(name, &text, err);
    if (!inbox)
        return -1;
    put_rows(&call->answer, json_get(inbox, "items"),
             (const char *const[]){"kind", "id", "content", NULL});
    put_rows(&call->answer, json_get(inbox, "held_back"),
             (const char *const[]){"id", "reason", NULL});
    return 0;
}

/* Puts the number of each that looks like a credential, and then 0. Gives the others, merged, or a
 * worker could have one stored item rewritten thousands of times while every other run waits. */
static cJSON *screen(struct message *answer, const cJSON *proposals)
{
    auto_json cJSON *harmless = json_list();
    int64_t number = 0;
    json_each (proposal, proposals) {
        number++;
        if (proposal_credential(proposal))
            message_put_number(answer, number);
        else
            json_append(harmless, json_copy(proposal));
    }
    message_put_number(answer, 0);
    return proposals_merge(harmless);
}

int operation_read_proposals(struct operation_call *call, struct error *err)
{
    const char *name;
    auto_buffer struct buffer text = {0};
    if (take_file(&call->request, &name, &text, err) < 0)
        return -1;
    auto_json cJSON *document = json_parse(buffer_text(&text), text.length, JSON_EXACT, err);
    if (!document || proposals_check(document, err) < 0)
        return error_context(err, "%s", name);
    auto_json cJSON *proposals = screen(&call->answer, json_get(document, "proposals"));
    message_put_number(&call->answer, (int64_t)json_count(proposals));
    json_each (proposal, proposals) {
        auto_free char *content = note_tidy(json_text(proposal, "content", ""));
        message_put_text(&call->answer, json_text(proposal, "memory_class", ""));
        message_put_text(&call->answer, content);
        message_put_text(&call->answer, json_text(proposal, "rationale", ""));
        put_rows(&call->answer, json_get(proposal, "sources"),
                 (const char *const[]){"kind", "source_id", NULL});
    }
    return 0;
}
