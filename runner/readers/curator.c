#include "runner/readers/curator.h"

#include <fcntl.h>

#include "common/file.h"
#include "policy/inbox.h"
#include "policy/notes.h"

static int ask(const struct reading *reading, const char *operation, const char *name,
               const struct buffer *text, struct message *answer, struct error *err)
{
    auto_inspection struct inspection inspection = {reading->inspector, .operation = operation};
    auto_message struct message request = {0};
    message_put_text(&request, name);
    message_put_bytes(&request, buffer_text(text), text->length);
    return inspect(&inspection, &request, answer, err);
}

cJSON *inbox_read(const struct reading *reading, const char *name, const struct buffer *text,
                  struct error *err)
{
    auto_message struct message answer = {0};
    if (ask(reading, "read_inbox", name, text, &answer, err) < 0)
        return NULL;
    auto_json cJSON *inbox = inbox_new();
    for (int64_t left = message_take_number(&answer, 0, INBOX_MOST_ITEMS); left; left--) {
        const char *kind = reading_take_choice(&answer, inbox_kinds);
        auto_free char *id = reading_take_text(reading, &answer, INBOX_ID_LIMIT);
        auto_free char *content = reading_take_text(reading, &answer, NOTE_LIMIT);
        inbox_add_screened(inbox, kind, id, content);
    }
    for (int64_t left = message_take_number(&answer, 0, INBOX_MOST_ITEMS); left; left--) {
        auto_free char *id = reading_take_text(reading, &answer, INBOX_ID_LIMIT);
        auto_free char *reason = reading_take_text(reading, &answer, NOTE_LIMIT);
        inbox_hold_back(inbox, id, reason);
    }
    return message_finish(&answer, err) < 0 ? NULL : take(inbox);
}

/* `room` is how many more sources all the proposals may have. */
static void take_proposal(const struct reading *reading, struct message *answer, int64_t *room,
                          struct memory_proposal *proposal)
{
    proposal->memory_class = reading_take_choice(answer, memory_classes);
    proposal->content = reading_take_text(reading, answer, NOTE_LIMIT);
    proposal->rationale = reading_take_text(reading, answer, PROPOSAL_RATIONALE_LIMIT);
    for (int64_t left = message_take_number(answer, 0, *room); left; left--, --*room) {
        struct proposal_source *source = array_add(&proposal->sources);
        source->kind = reading_take_choice(answer, inbox_kinds);
        source->id = reading_take_text(reading, answer, INBOX_ID_LIMIT);
    }
}

int proposals_read(const struct reading *reading, const char *path,
                   struct memory_proposals *proposals, struct error *err)
{
    auto_buffer struct buffer text = {0};
    auto_message struct message answer = {0};
    if (file_read(AT_FDCWD, path, PROPOSALS_LIMIT, &text) < 0)
        return error_errno(err, PROPOSALS_PATH ": cannot read it within %zu MiB",
                           PROPOSALS_LIMIT / MIB);
    if (ask(reading, "read_proposals", PROPOSALS_PATH, &text, &answer, err) < 0)
        return -1;
    for (int64_t number; (number = message_take_number(&answer, 0, INBOX_MOST_ITEMS));)
        strings_adopt(&proposals->held_back, format("proposal %d", (int)number));
    int64_t room = INBOX_MOST_ITEMS;
    for (int64_t left = message_take_number(&answer, 0, INBOX_MOST_ITEMS); left; left--)
        take_proposal(reading, &answer, &room, array_add(proposals));
    return message_finish(&answer, err);
}

cJSON *proposal_to_json(const struct memory_proposal *proposal)
{
    cJSON *json = json_object();
    json_set_text(json, "memory_class", proposal->memory_class);
    json_set_text(json, "content", proposal->content);
    json_set_text(json, "rationale", proposal->rationale);
    cJSON *sources = json_set(json, "sources", json_list());
    array_each (source, &proposal->sources) {
        cJSON *entry = json_append(sources, json_object());
        json_set_text(entry, "kind", source->kind);
        json_set_text(entry, "source_id", source->id);
    }
    return json;
}

void proposals_free(struct memory_proposals *proposals)
{
    array_each (proposal, proposals) {
        free_at(&proposal->content);
        free_at(&proposal->rationale);
        array_each (source, &proposal->sources)
            free_at(&source->id);
        free_at(&proposal->sources.items);
    }
    free_at(&proposals->items);
    proposals->count = 0;
    strings_free(&proposals->held_back);
}
