#include "runner/store/spawning.h"

#include "policy/roles.h"

cJSON *spawning_policy(const struct store *store, struct error *err)
{
    auto_json cJSON *rows = json_list();
    if (store_query(store, "SELECT rules FROM spawn_policy", NULL, rows, err) < 0)
        return NULL;
    return json_first(rows) ? json_copy(json_first(rows)) : roles_default();
}

int spawning_save_policy(const struct store *store, const cJSON *rules, struct error *err)
{
    if (!rules)
        return store_query(store, "DELETE FROM spawn_policy", NULL, NULL, err);
    auto_free char *packed = json_pack(rules);
    return store_query(store, "REPLACE INTO spawn_policy VALUES (1, ?)", VALUES(packed), NULL, err);
}

cJSON *spawning_adapters(const struct store *store, struct error *err)
{
    auto_json cJSON *rows = json_list();
    if (store_query(store, "SELECT adapter FROM spawn_adapters ORDER BY name", NULL, rows, err) < 0)
        return NULL;
    return take(rows);
}

int spawning_save_adapter(const struct store *store, const cJSON *adapter, struct error *err)
{
    auto_free char *packed = json_pack(adapter);
    return store_query(store, "REPLACE INTO spawn_adapters VALUES (?, ?)",
                       VALUES(json_text(adapter, "name", ""), packed), NULL, err);
}

int spawning_remove_adapter(const struct store *store, const char *name, struct error *err)
{
    if (store_query(store, "DELETE FROM spawn_adapters WHERE name = ?", VALUES(name), NULL, err) <
        0)
        return -1;
    if (sqlite3_changes(store->database))
        return 0;
    error_usage(err, "no adapter called %s is registered", name);
    return error_fix(err, "list them: skep agent adapters");
}
