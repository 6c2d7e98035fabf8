#include "runner/store/projects.h"

static void setup_from_json(const cJSON *json, struct setup *setup)
{
    setup->command = json_copy_text(json, "command");
    setup->lock_command = json_copy_text(json, "lock_command");
    setup->trusted_ref = json_copy_text(json, "trusted_ref");
    setup->timeout_ms = json_integer(json, "timeout_ms", 0);
    json_strings(json, "network", &setup->network);
    json_strings(json, "env", &setup->env);
    json_strings(json, "inputs", &setup->inputs);
}

static cJSON *setup_to_json(const struct setup *setup)
{
    cJSON *json = json_object();
    json_set_text(json, "command", setup->command);
    json_set_text(json, "lock_command", setup->lock_command);
    json_set_text(json, "trusted_ref", setup->trusted_ref);
    json_set_integer(json, "timeout_ms", setup->timeout_ms);
    json_set_strings(json, "network", &setup->network);
    json_set_strings(json, "env", &setup->env);
    json_set_strings(json, "inputs", &setup->inputs);
    return json;
}

void setup_free(struct setup *setup)
{
    free_at(&setup->command);
    free_at(&setup->lock_command);
    free_at(&setup->trusted_ref);
    strings_free(&setup->network);
    strings_free(&setup->env);
    strings_free(&setup->inputs);
}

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
    setup_from_json(json_get(settings, "setup"), &project->setup);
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
    json_set(settings, "setup", setup_to_json(&project->setup));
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
    setup_free(&project->setup);
    strings_free(&project->auto_approve_paths);
    *project = (struct project){0};
}
