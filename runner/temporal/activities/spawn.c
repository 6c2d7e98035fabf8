/* skep.spawn */
#include "runner/agent/spawn.h"

#include <stdlib.h>

#include "runner/order/ceiling.h"
#include "runner/store/runs.h"
#include "runner/temporal/activities/activities.h"

static const struct json_field fields[] = {
    {.key = "caller_role", .kind = JSON_STRING}, {.key = "target_role", .kind = JSON_STRING},
    {.key = "task_id", .kind = JSON_STRING},     {.key = "workspace_id", .kind = JSON_STRING},
    {.key = "project_id", .kind = JSON_STRING},  {"adapter", JSON_STRING, .optional = true},
    {"handoff", JSON_STRING, .optional = true},  {"run_id", JSON_STRING, .optional = true},
    {"repo", JSON_STRING, .optional = true},     {0},
};

static int check_adapter(const struct worker_options *allowed, const char *adapter,
                         struct error *err)
{
    if (!adapter || strings_has(&allowed->adapters, adapter) ||
        text_is(getenv("FULCRUM_AGENT_ADAPTER"), adapter))
        return 0;
    return error_forbidden(err, "the adapter %s needs the operator's --allow-adapter", adapter);
}

static cJSON *spawn_within(const struct assignment *assignment, const char *repo,
                           const struct settings *settings, struct error *err)
{
    const cJSON *input = assignment->activity->input;
    const struct agent_spawn spawn = {.caller_role = json_text(input, "caller_role", NULL),
                                      .target_role = json_text(input, "target_role", NULL),
                                      .task_id = json_text(input, "task_id", NULL),
                                      .workspace_id = json_text(input, "workspace_id", NULL),
                                      .project_id = json_text(input, "project_id", NULL),
                                      .adapter = json_text(input, "adapter", NULL),
                                      .handoff = json_text(input, "handoff", NULL),
                                      .run_id =
                                          json_text(input, "run_id", assignment->activity->name),
                                      .restarts = true,
                                      .repo = repo,
                                      .settings = settings,
                                      .progress = assignment->progress,
                                      .progress_leaves = true};
    cJSON *stored = deliver_recall(assignment);
    auto_json cJSON *result = stored ? NULL : spawn_run(assignment->store, &spawn, err);
    auto_record struct record *record =
        result ? runs_find(assignment->store, spawn.run_id, err) : NULL;
    return record ? deliver_outcome(assignment, spawn.run_id, record, result, err) : stored;
}

cJSON *activity_spawn(const struct assignment *assignment, struct error *err)
{
    const struct settings *ceiling = &assignment->allowed->ceiling;
    const struct store *store = assignment->store;
    const cJSON *input = assignment->activity->input;
    const char *repo = json_text(input, "repo", NULL);
    cleanup(project_free) struct project project = {0};
    auto_settings struct settings job = settings_new();
    if (request_check(input, fields, IN_SPAWN_REQUEST, err) < 0 ||
        check_adapter(assignment->allowed, json_text(input, "adapter", NULL), err) < 0 ||
        (repo && ceiling_find_project(store, repo, &project, err) < 0) ||
        ceiling_admit(&job, ceiling, store, &project, input, IN_SPAWN_REQUEST, err) < 0)
        return NULL;
    job.broker = copy_or_null(ceiling->broker);
    if (!job.model)
        job.model = copy_or_null(ceiling->model);
    return spawn_within(assignment, project.path, &job, err);
}
