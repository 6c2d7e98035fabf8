#include "policy/inbox.h"

#include <string.h>
#include <strings.h>

#include "common/json_line.h"
#include "common/utf8.h"
#include "policy/credentials.h"
#include "policy/notes.h"

#define SHAPE "{\"items\": [{\"kind\": \"note\", \"id\": \"n1\", \"content\": \"...\"}]}"

const char *const inbox_kinds[] = {"note", "task", NULL};

/* A file that is being read. */
struct reader {
    const struct buffer *text;
    const cJSON *document;
    const cJSON *fault; /* the value that an error is about */
    cJSON *inbox;
    struct strings names; /* "KIND ID" of each item so far */
};

static size_t line_of(const struct reader *reader, const cJSON *value)
{
    return json_line(buffer_text(reader->text), reader->text->length, reader->document, value);
}

cJSON *inbox_new(void)
{
    cJSON *inbox = json_object();
    json_set(inbox, "items", json_list());
    json_set(inbox, "held_back", json_list());
    return inbox;
}

void inbox_hold_back(cJSON *inbox, const char *id, const char *reason)
{
    cJSON *held = json_append(json_get(inbox, "held_back"), json_object());
    json_set_text(held, "id", id);
    json_set_text(held, "reason", reason);
}

void inbox_add_screened(cJSON *inbox, const char *kind, const char *id, const char *content)
{
    cJSON *item = json_append(json_get(inbox, "items"), json_object());
    json_set_text(item, "kind", kind);
    json_set_text(item, "id", id);
    json_set_text(item, "content", content);
}

void inbox_add(cJSON *inbox, const char *kind, const char *id, const char *content)
{
    const char *credential = credential_in(content);
    if (credential)
        inbox_hold_back(inbox, id, credential);
    else
        inbox_add_screened(inbox, kind, id, content);
}

static const char *read_kind(const cJSON *item)
{
    auto_free char *given = text_trim(json_text(item, "kind", ""));
    for (const char *const *kind = inbox_kinds; *kind; kind++) {
        if (strcasecmp(given, *kind) == 0)
            return *kind;
    }
    return NULL;
}

/* Trackers export ids as numbers. Empty if it is neither that nor text. */
static char *read_id(const cJSON *item)
{
    int64_t number = json_integer(item, "id", -1);
    return number >= 0 ? format("%lld", (long long)number) : text_trim(json_text(item, "id", ""));
}

/* Blames the member `key` of an object, or the object if it has none. */
static int refuse(struct reader *reader, const cJSON *object, const char *key, const char *rule,
                  struct error *err)
{
    reader->fault = json_get(object, key) ? json_get(object, key) : object;
    error_set(err, "\"%s\" must be %s", key, rule);
    return error_fix(err, "an inbox looks like " SHAPE);
}

static int read_item(struct reader *reader, const cJSON *item, struct error *err)
{
    if (!cJSON_IsObject(item))
        return refuse(reader, item, "items", "a list of objects", err);
    const char *kind = read_kind(item), *text = json_text(item, "content", NULL);
    auto_free char *id = read_id(item);
    if (!kind)
        return refuse(reader, item, "kind", "\"note\" or \"task\"", err);
    if (!*id || strlen(id) > INBOX_ID_LIMIT)
        return refuse(reader, item, "id", "a short name or a whole number", err);
    if (!text)
        return refuse(reader, item, "content", "text", err);
    auto_free char *content = note_tidy(text);
    reader->fault = json_get(item, "content");
    if (note_check(content, err) < 0)
        return error_context(err, "\"content\"");
    strings_adopt(&reader->names, format("%s %s", kind, id));
    auto_free char *place = format("item %zu", reader->names.count);
    if (credential_in_name(id))
        inbox_hold_back(reader->inbox, place, credential_in_name(id));
    else
        inbox_add(reader->inbox, kind, id, content);
    return 0;
}

/* A source that could be either of two items would be no source. */
static int check_ids(struct reader *reader, const cJSON *items, struct error *err)
{
    auto_strings struct strings sorted = {0};
    strings_add_all(&sorted, &reader->names);
    strings_sort(&sorted);
    auto_free const cJSON **first = allocate(sorted.count + 1, sizeof(cJSON *));
    size_t count = 0;
    for (const cJSON *item = json_first(items); count < reader->names.count; item = item->next) {
        const cJSON **earlier = &first[strings_place(&sorted, reader->names.items[count++])];
        reader->fault = json_get(item, "id");
        if (*earlier) {
            error_set(err, "item %zu has the same kind and id as the item at line %zu", count,
                      line_of(reader, *earlier));
            return error_fix(err, "give each item an id of its own");
        }
        *earlier = reader->fault;
    }
    return 0;
}

static int read_items(struct reader *reader, struct error *err)
{
    const cJSON *items = json_get(reader->document, "items");
    if (!cJSON_IsArray(items))
        return refuse(reader, reader->document, "items", "a list in the top object", err);
    json_each (item, items) {
        size_t number = reader->names.count + 1;
        if (number > INBOX_MOST_ITEMS) {
            reader->fault = item;
            error_set(err, "there are more than %d items", INBOX_MOST_ITEMS);
            return error_fix(err, "split the file, and give each part to --inbox");
        }
        if (read_item(reader, item, err) < 0)
            return error_context(err, "item %zu", number);
    }
    return check_ids(reader, items, err);
}

cJSON *inbox_parse(const char *name, const struct buffer *text, struct error *err)
{
    const char *bytes = buffer_text(text);
    size_t faulty = utf8_faulty_line(bytes, text->length);
    if (faulty) {
        error_set(err, "%s, line %zu: the file is not UTF-8 text", name, faulty);
        error_fix(err, "convert it, as with " UTF8_CONVERT);
        return NULL;
    }
    auto_json cJSON *document = json_parse(bytes, text->length, JSON_EXACT, err);
    if (!document) {
        error_context(err, "%s", name);
        return NULL;
    }
    auto_json cJSON *inbox = inbox_new();
    struct reader reader = {.text = text, .document = document, .inbox = inbox};
    int status = read_items(&reader, err);
    strings_free(&reader.names);
    if (status == 0)
        return take(inbox);
    error_context(err, "%s, line %zu", name, line_of(&reader, reader.fault));
    return NULL;
}

static const struct json_field source_fields[] = {{.key = "kind"}, {.key = "source_id"}, {0}};

static const struct json_field proposal_fields[] = {
    {.key = "memory_class"},
    {.key = "content"},
    {.key = "rationale"},
    {.key = "sources", .kind = JSON_LIST, .fields = source_fields},
    {0},
};

static const struct json_field document_fields[] = {
    {.key = "proposals", .kind = JSON_LIST, .fields = proposal_fields},
    {0},
};

static int check_proposal(const cJSON *proposal, struct error *err)
{
    auto_free char *content = note_tidy(json_text(proposal, "content", ""));
    if (!text_among(json_text(proposal, "memory_class", ""), memory_classes))
        return error_set(err, "memory_class is not one of the classes of memory");
    if (note_check(content, err) < 0)
        return error_context(err, "content");
    if (strlen(json_text(proposal, "rationale", "")) > PROPOSAL_RATIONALE_LIMIT)
        return error_set(err, "rationale has more than %zu bytes", PROPOSAL_RATIONALE_LIMIT);
    json_each (source, json_get(proposal, "sources")) {
        size_t length = strlen(json_text(source, "source_id", ""));
        if (!text_among(json_text(source, "kind", ""), inbox_kinds) || !length ||
            length > INBOX_ID_LIMIT)
            return error_set(err, "a source must be a note or a task, with an id of 1 to %d bytes",
                             INBOX_ID_LIMIT);
    }
    return 0;
}

int proposals_check(const cJSON *document, struct error *err)
{
    if (json_check(document, document_fields, err) < 0)
        return -1;
    size_t count = 0, sources = 0;
    json_each (proposal, json_get(document, "proposals")) {
        sources += json_count(json_get(proposal, "sources"));
        if (++count > INBOX_MOST_ITEMS || sources > INBOX_MOST_ITEMS)
            return error_set(err, "there are more than %d proposals or sources", INBOX_MOST_ITEMS);
        if (check_proposal(proposal, err) < 0)
            return error_context(err, "proposal %zu", count);
    }
    return 0;
}

const char *proposal_credential(const cJSON *proposal)
{
    const char *kind = credential_in(json_text(proposal, "content", ""));
    if (!kind)
        kind = credential_in(json_text(proposal, "rationale", ""));
    json_each (source, json_get(proposal, "sources")) {
        if (!kind)
            kind = credential_in_name(json_text(source, "source_id", ""));
    }
    return kind;
}

cJSON *proposals_merge(const cJSON *proposals)
{
    auto_strings struct strings keys = {0};
    json_each (proposal, proposals)
        strings_adopt(&keys, note_key(json_text(proposal, "content", "")));
    strings_sort(&keys);
    auto_free cJSON **by_key = allocate(keys.count + 1, sizeof(cJSON *));
    cJSON *merged = json_list();
    json_each (proposal, proposals) {
        auto_free char *key = note_key(json_text(proposal, "content", ""));
        cJSON **first = &by_key[strings_place(&keys, key)];
        if (!*first) {
            *first = json_append(merged, json_copy(proposal));
            continue;
        }
        cJSON *sources = json_get(*first, "sources");
        json_each (source, json_get(proposal, "sources"))
            json_append(sources, json_copy(source));
    }
    return merged;
}
