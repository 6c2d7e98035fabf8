/* skep.spawn */
#include "runner/agent/spawn.h"

#include <stdlib.h>

#include "runner/order/order.h"
#include "runner/store/runs.h"
#include "runner/temporal/activities/activities.h"

static const struct json_field fields[] = {
    {.key = "caller_role", .kind = JSON_STRING},
    {.key = "target_role", .kind = JSON_STRING},
    {.key = "task_id", .kind = JSON_STRING},
    {.key = "workspace_id", .kind = JSON_STRING},
    {.key = "project_id", .kind = JSON_STRING},
    {"adapter", JSON_STRING, .optional = true},
    {"handoff", JSON_STRING, .optional = true},
    {"run_id", JSON_STRING, .optional = true},
    {"repo", JSON_STRING, .optional = true},
    {"ref", JSON_STRING, .optional = true},
    {"model", JSON_STRING, .optional = true},
    TERMS_FIELDS,
    {0},
};

static int check_adapter(const struct charter *charter, const char *adapter, struct error *err)
{
    if (!adapter || strings_has(&charter->adapters, adapter) ||
        text_is(getenv("FULCRUM_AGENT_ADAPTER"), adapter))
        return 0;
    return error_forbidden(err, "the adapter %s needs the operator's --allow-adapter", adapter);
}

static cJSON *spawn_within(const struct assignment *assignment, const struct request *request,
                           struct error *err)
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
                                      .request = *request};
    cJSON *stored = deliver_recall(assignment);
    auto_json cJSON *result = stored ? NULL : spawn_run(assignment->store, &spawn, err);
    auto_json cJSON *record = result ? runs_find(assignment->store, spawn.run_id, err) : NULL;
    return record ? deliver_outcome(assignment, spawn.run_id, record, result, err) : stored;
}

cJSON *activity_spawn(const struct assignment *assignment, struct error *err)
{
    const struct ceiling *ceiling = &assignment->charter->ceiling;
    const cJSON *input = assignment->activity->input;
    const char *repo = json_text(input, "repo", NULL), *ref = json_text(input, "ref", NULL), *model;
    cleanup(project_free) struct project project = {0};
    cleanup(terms_free) struct terms terms = {0};
    if (order_check_fields(input, fields, err) < 0 || order_check_revision("ref", ref, err) < 0 ||
        check_adapter(assignment->charter, json_text(input, "adapter", NULL), err) < 0 ||
        (repo && ceiling_find_project(assignment->store, repo, &project, err) < 0) ||
        ceiling_choose_model(ceiling, json_text(input, "model", NULL), &model, err) < 0 ||
        terms_settle(&terms, ceiling, assignment->store, &project, input, true, err) < 0)
        return NULL;
    const struct request request = {.repo = project.path,
                                    .ref = ref,
                                    .model = model,
                                    .broker = ceiling->broker,
                                    .grants = terms.grants,
                                    .budget = terms.budget,
                                    .progress = assignment->progress};
    return spawn_within(assignment, &request, err);
}
