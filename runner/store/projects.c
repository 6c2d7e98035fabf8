#include "runner/store/projects.h"

int projects_load(const struct store *store, const char *repository, struct project *project,
                  struct error *err)
{
    auto_json cJSON *rows = json_list();
    if (store_query(store, "SELECT settings FROM projects WHERE repository = ?", VALUES(repository),
                    rows, err) < 0)
        return -1;
    const cJSON *settings = json_first(rows);
    project->path = json_copy_text(settings, "repo");
    project->verify_command = json_copy_text(settings, "verify_command");
    project->verify_timeout_ms = json_integer(settings, "verify_timeout_ms", 0);
    project->auto_template = json_flag(settings, "auto_template");
    json_strings(settings, "auto_approve_paths", &project->auto_approve_paths);
    grants_from_json(json_get(settings, "grants"), &project->grants);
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
    cJSON *settings = json_object();
    json_set_text(settings, "repo", project->path);
    json_set_text(settings, "verify_command", project->verify_command);
    if (project->verify_timeout_ms)
        json_set_integer(settings, "verify_timeout_ms", project->verify_timeout_ms);
    json_set(settings, "grants", grants_to_json(&project->grants));
    json_set_flag(settings, "auto_template", project->auto_template);
    json_set_strings(settings, "auto_approve_paths", &project->auto_approve_paths);
    return settings;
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
    free_at(&project->verify_command);
    grants_free(&project->grants);
    strings_free(&project->auto_approve_paths);
    *project = (struct project){0};
}
