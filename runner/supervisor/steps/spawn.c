#include "runner/supervisor/steps/spawn.h"

#include <fcntl.h>

#include "common/contract/reply.h"
#include "common/file.h"
#include "common/path.h"
#include "common/places.h"
#include "runner/readers/agent_reply.h"
#include "runner/record/outcome.h"

#define STUB_VARIABLE "FULCRUM_AGENT_STUB_DIR"

static char *worktree(const struct plan *plan)
{
    return path_join(JOB_WORKSPACE, plan->repository.subdirectory);
}

static void add_labels(const struct plan *plan, const struct spawn_brief *spawn,
                       struct strings *environment)
{
    const struct spawn_labels *labels = &spawn->labels;
    auto_free char *directory = worktree(plan);
    const char *const variables[][2] = {
        {"FULCRUM_RUN_ID", labels->run_id},
        {"FULCRUM_ROLE", labels->target_role},
        {"FULCRUM_WORKSPACE_ID", labels->workspace_id},
        {"FULCRUM_PROJECT_ID", labels->project_id},
        {"FULCRUM_TASK_ID", labels->task_id},
        {"FULCRUM_MODEL", labels->model ? labels->model : plan->provider.model},
        {"FULCRUM_WORKTREE_PATH", directory},
        {SPAWNED_AGENT_VARIABLE, spawn->agent},
    };
    for (size_t i = 0; i < LENGTH(variables); i++)
        strings_adopt(environment,
                      format("%s=%s", variables[i][0], variables[i][1] ? variables[i][1] : ""));
}

static int give_canned(struct evidence *evidence, const char *run_id, struct error *err)
{
    const char *directory = setting_or(STUB_VARIABLE, NULL);
    if (!directory) {
        error_set(err, "the stub adapter has no result to return");
        return error_fix(err, "set " STUB_VARIABLE " to a directory that holds RUN_ID.json");
    }
    auto_free char *path = format("%s/%s.json", directory, run_id);
    auto_buffer struct buffer text = {0};
    if (file_read(AT_FDCWD, path, REPLY_LIMIT, &text) == 0)
        return evidence_put_input(evidence, INPUT_CANNED, &text, err);
    error_errno(err, "cannot read the canned result %s", path);
    return error_fix(err, "--run-id chooses the file");
}

void spawn_brief(struct site *site, const struct spawn_brief *spawn, struct briefing *briefing)
{
    auto_error struct error err = {0};
    add_labels(site->plan, spawn, &briefing->environment);
    /* For `skep heartbeat`. */
    if (!(briefing->front = places_program("../../bin/skep", &err)))
        site_fail(site, REASON_SUPERVISOR_ERROR, &err);
    if (!spawn->canned)
        return;
    record_note(site->record, "the result is canned: no agent ran");
    if (give_canned(&site->evidence, spawn->labels.run_id, &err) < 0)
        site_fail(site, REASON_NO_CANNED_RESULT, &err);
}

static struct figure count_of(int64_t count)
{
    return (struct figure){count >= 0, (double)count};
}

/* The agent could have written the worker's result itself. */
void spawn_hear(struct site *site, const struct worker_result *result)
{
    struct record *record = site->record;
    const cJSON *given = result ? result->agent_reply : NULL;
    bool completed = outcome_so_far(record) == STATE_COMPLETED;
    if (!given && !completed)
        return;
    auto_error struct error err = {0};
    auto_free char *directory = worktree(site->plan);
    cleanup(agent_reply_free) struct agent_reply reply = {0};
    if (agent_reply_read(&site->reading, given, directory, &reply, &err) < 0) {
        error_context(&err, "the agent's result is invalid");
        site_fail(site, REASON_INVALID_RESULT, &err);
        return;
    }
    struct spawn_reply *kept = record->spawn->reply = allocate(1, sizeof(*kept));
    *kept = (struct spawn_reply){.status = copy_text(reply.blocked ? "blocked" : "completed"),
                                 .summary = take(reply.summary),
                                 .error = take(reply.error),
                                 .lists_artifacts = reply.lists_artifacts,
                                 .tests_passed = count_of(reply.tests_passed),
                                 .tests_failed = count_of(reply.tests_failed)};
    strings_add_all(&kept->artifact_paths, &reply.artifact_paths);
    if (reply.blocked && completed)
        outcome_find(record, REASON_WORKER_REPORTED, "the agent is blocked");
}
