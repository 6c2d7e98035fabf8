#include "runner/store/ledger.h"

#include <inttypes.h>

#include "common/clock.h"
#include "common/path.h"

cJSON *ledger_entry(const char *event, const cJSON *record, const char *actor)
{
    static const char *const copied[] = {"task_id", "repo", "repository", "subdirectory", "title"};
    auto_free char *now = clock_text(clock_wall_ms());
    cJSON *entry = json_object();
    json_set_text(entry, "ts", now);
    json_set_text(entry, "event", event);
    json_set_text(entry, "actor", actor);
    for (size_t i = 0; i < LENGTH(copied); i++)
        json_set_text(entry, copied[i], json_text(record, copied[i], NULL));
    return entry;
}

int ledger_append(const struct store *store, const cJSON *entry, struct error *err)
{
    auto_free char *packed = json_pack(entry);
    return store_query(store, "INSERT INTO ledger (repository, entry) VALUES (?, ?)",
                       VALUES(json_text(entry, "repository", ""), packed), NULL, err);
}

int ledger_append_ending(const struct store *store, const cJSON *record, struct error *err)
{
    if (!json_get(record, "resume_of"))
        return 0;
    auto_json cJSON *entry = ledger_entry("ended", record, NULL);
    json_set_text(entry, "outcome", json_text(record, "state", NULL));
    return ledger_append(store, entry, err);
}

cJSON *ledger_list(const struct store *store, const char *repository, const char *subdirectory,
                   struct error *err)
{
    auto_json cJSON *entries = json_list();
    if (store_query(store,
                    "SELECT entry FROM ledger WHERE ?1 IN ('', repository) ORDER BY position",
                    VALUES(repository ? repository : ""), entries, err) < 0)
        return NULL;
    cJSON *decisions = json_list();
    json_each (entry, entries) {
        if (text_is(json_text(entry, "event", NULL), "ended") ||
            (repository && *subdirectory &&
             !path_within(json_text(entry, "subdirectory", ""), subdirectory)))
            continue;
        cJSON *decision = json_append(decisions, json_copy(entry));
        const char *resumed = json_text(entry, "resumed_as", NULL);
        for (const cJSON *later = entry->next; resumed && later; later = later->next) {
            if (!text_is(json_text(later, "task_id", NULL), resumed) ||
                !text_is(json_text(later, "event", NULL), "ended"))
                continue;
            json_set_text(decision, "outcome", json_text(later, "outcome", NULL));
            break;
        }
    }
    return decisions;
}

cJSON *ledger_page(const struct store *store, const char *repo, int64_t before, int64_t limit,
                   struct error *err)
{
    auto_free char *sql = format(
        "SELECT json_set(entry, '$.position', position, '$.outcome', coalesce("
        "  CASE WHEN json_extract(entry, '$.resumed_as') NOT NULL THEN"
        "  (SELECT json_extract(entry, '$.outcome') FROM ledger WHERE position > one.position"
        "    AND json_extract(entry, '$.event') = 'ended'"
        "    AND json_extract(entry, '$.task_id') = json_extract(one.entry, '$.resumed_as')) END,"
        "  json_extract(entry, '$.outcome'))) "
        "FROM ledger AS one WHERE position < %" PRId64
        " AND json_extract(entry, '$.event') != 'ended'"
        "  AND ? IN ('', json_extract(entry, '$.repo')) ORDER BY position DESC LIMIT %" PRId64,
        before, limit);
    auto_json cJSON *entries = json_list();
    return store_query(store, sql, VALUES(repo ? repo : ""), entries, err) < 0 ? NULL
                                                                               : take(entries);
}
