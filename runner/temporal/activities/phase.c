/* skep.phase */
#include "runner/phase/phase.h"

#include <fnmatch.h>

#include "runner/order/ceiling.h"
#include "runner/store/runs.h"
#include "runner/supervisor/plan/repository.h"
#include "runner/temporal/activities/activities.h"
#include "runner/workspace/delivery/upstream.h"

#define LONGEST_RESULT (128 * KIB)

/* "input" is apart, as it may be of any type. */
static const struct json_field fields[] = {
    {.key = "skill", .kind = JSON_STRING},
    {.key = "repo", .kind = JSON_STRING},
    {.key = "start_sha", .kind = JSON_STRING},
    {.key = "branch", .kind = JSON_STRING},
    {"skill_version", JSON_STRING, .optional = true},
    {"run_id", JSON_STRING, .optional = true},
    {"allow_risk", JSON_BOOLEAN, .optional = true},
    {0},
};

/* On the command line, naming a branch is the operator's approval. Here someone else names it. */
static int check_branch(const struct assignment *assignment, const char *repo, const char *branch,
                        struct error *err)
{
    const struct strings *patterns = &assignment->allowed->branches;
    strings_each (pattern, patterns) {
        if (fnmatch(pattern, branch, 0) == 0)
            return 0;
    }
    if (patterns->count)
        return error_forbidden(err, "the branch %s matches no --allow-push", branch);
    cleanup(repository_close) struct repository repository = {0};
    enum branch_role role;
    if (source_open(&repository, assignment->store, repo, err) < 0 ||
        upstream_branch_role(&repository, branch, &role, err) < 0)
        return -1;
    if (role == BRANCH_ORDINARY)
        return 0;
    return error_forbidden(err, "%s %s, so it needs the operator's --allow-push", branch,
                           branch_role_text(role));
}

static int check(const struct assignment *assignment, const cJSON *order, struct project *project,
                 struct error *err)
{
    if (request_check(order, fields, IN_PHASE_REQUEST, err) < 0)
        return -1;
    if (!revision_is_id(json_text(order, "start_sha", "")))
        return error_usage(err, "start_sha must be a commit's whole id");
    if (json_flag(order, "allow_risk") && !assignment->allowed->allow_risk)
        return error_forbidden(err, "allow_risk needs the operator's --allow-risk");
    if (ceiling_find_project(assignment->store, json_text(order, "repo", ""), project, err) < 0)
        return -1;
    return check_branch(assignment, project->path, json_text(order, "branch", ""), err);
}

static void point_to_telemetry(const struct bucket *bucket, cJSON *result)
{
    auto_free char *place = format("%s/runs/%s", bucket->name, json_text(result, "run_id", ""));
    auto_buffer struct buffer text = {0};
    json_set_text(result, "telemetry", place);
    json_print(&text, result, false);
    if (text.length <= LONGEST_RESULT)
        return;
    json_set_text(result, "result", NULL);
    json_append(json_set(result, "truncated", json_list()), json_string("result"));
}

static cJSON *conclude(const struct assignment *assignment, const char *name, cJSON *result,
                       struct error *err)
{
    auto_record struct record *record = NULL;
    const char *reason = json_text(result, "reason", NULL);
    if (runs_named(assignment->store, name, &record, err) < 0 ||
        (record && !text_is(reason, "telemetry_failed") &&
         deliver_evidence(assignment, name, record, result, err) < 0))
        return NULL;
    if (assignment->bucket)
        point_to_telemetry(assignment->bucket, result);
    bool cancelled = text_is(reason, "cancelled");
    /* A workflow must not go on from the commit of a phase that failed. */
    cJSON *outcome = reason ? outcome_failure(reason, json_flag(result, "retryable") && !cancelled,
                                              json_text(result, "error", ""), result)
                            : json_object();
    if (!reason)
        json_set(outcome, "result", json_copy(result));
    json_set_flag(outcome, "cancelled", cancelled);
    return outcome;
}

cJSON *activity_phase(const struct assignment *assignment, struct error *err)
{
    const struct settings *ceiling = &assignment->allowed->ceiling;
    auto_json cJSON *order = json_copy(assignment->activity->input);
    auto_json cJSON *given = cJSON_DetachItemFromObjectCaseSensitive(order, "input");
    cleanup(project_free) struct project project = {0};
    auto_settings struct settings job = settings_new();
    if (check(assignment, order, &project, err) < 0 ||
        ceiling_admit(&job, ceiling, assignment->store, &project, order, IN_PHASE_REQUEST, err) < 0)
        return NULL;
    if (!job.model)
        job.model = copy_or_null(ceiling->model);
    auto_buffer struct buffer input = {0};
    if (cJSON_IsString(given))
        buffer_add_text(&input, given->valuestring);
    else if (given && !cJSON_IsNull(given))
        json_print(&input, given, true);
    const struct phase phase = {.repo = project.path,
                                .start = json_text(order, "start_sha", ""),
                                .settings = &job,
                                .progress = assignment->progress,
                                .progress_leaves = true,
                                .skill = json_text(order, "skill", ""),
                                .branch = json_text(order, "branch", ""),
                                .input = &input,
                                .actor = assignment->worker,
                                .run_id = json_text(order, "run_id", assignment->activity->name),
                                .skill_version = json_text(order, "skill_version", NULL),
                                .bucket = assignment->allowed->bucket,
                                .allow_risk = json_flag(order, "allow_risk"),
                                .restarts = true};
    auto_json cJSON *result = phase_run(assignment->store, &phase, err);
    return result ? conclude(assignment, phase.run_id, result, err) : NULL;
}
