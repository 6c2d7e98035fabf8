#include "runner/store/projects.h"

int projects_load(const struct store *store, const char *repository, struct project *project,
                  struct error *err)
{
    auto_json cJSON *rows = json_list();
    if (store_query(store, "SELECT settings FROM projects WHERE repository = ?", VALUES(repository),
                    rows, err) < 0)
        return -1;
    *project = (struct project){json_copy_text(json_first(rows), "repo"), settings_new()};
    settings_from_json(&project->settings, IN_PROJECT, json_first(rows));
    return 0;
}

cJSON *projects_list(const struct store *store, struct error *err)
{
    auto_json cJSON *rows = json_list();
    if (store_query(store, "SELECT settings FROM projects ORDER BY repository", VALUES(NULL), rows,
                    err) < 0)
        return NULL;
    return take(rows);
}

cJSON *project_to_json(const struct project *project)
{
    cJSON *json = json_object();
    json_set_text(json, "repo", project->path);
    settings_to_json(&project->settings, IN_PROJECT, json);
    return json;
}

int projects_save(const struct store *store, const char *repository, const struct project *project,
                  struct error *err)
{
    auto_json cJSON *settings = project_to_json(project);
    auto_free char *packed = json_pack(settings);
    return store_query(store, "REPLACE INTO projects (repository, settings) VALUES (?, ?)",
                       VALUES(repository, packed), NULL, err);
}

void project_free(struct project *project)
{
    free_at(&project->path);
    settings_free(&project->settings);
}
