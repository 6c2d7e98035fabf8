/* The supervisor's part of an audit: the advisories, and the steps that regenerate lock files. */
#include <fcntl.h>

#include "common/beneath.h"
#include "common/contract/inputs.h"
#include "common/contract/message.h"
#include "common/file.h"
#include "common/path.h"
#include "runner/supervisor/evidence.h"
#include "runner/supervisor/setup/setup.h"
#include "runner/supervisor/stage.h"
#include "runner/workspace/storage/copy.h"

void audit_attach(const struct run *run, struct job *job)
{
    const char *source = run->plan->advisories;
    if (!source)
        return;
    auto_free char *target = path_join(JOB_ADVISORIES, path_name(source));
    job_attach(job, source, target)->borrowed = true;
    strings_adopt(&job->environment, format(ADVISORIES_VARIABLE "=%s", target));
}

bool audit_made_patch(const struct run *run)
{
    return run->plan->advisories && run->plan->route.own_program && !run->request->earlier;
}

static char *bumps_folder(const struct run *run)
{
    return path_join(run->work, "bumps");
}

static void describe_bump(void *context, struct job *job)
{
    const struct run *run = context;
    const struct route *route = &run->plan->route;
    auto_free char *out = bumps_folder(run);
    strings_add_all(&job->argv, &route->argv);
    strings_add(&job->argv, AUDIT_BUMP_OPTION);
    strings_add(&job->argv, JOB_OUT "/" INPUT_BUMPS);
    job->timeout_ms = run->task.budget.wall_clock_seconds * 1000;
    job_attach(job, route->own_program, route->argv.items[0])->borrowed = true;
    job_attach(job, out, JOB_OUT)->writable = true;
    audit_attach(run, job);
}

/* Gives 1 if a manifest changed. */
static int bump(struct run *run, struct error *err)
{
    auto_free char *out = bumps_folder(run);
    auto_close int folder = stage_make_out(run, out, err);
    if (folder < 0)
        return -1;
    cleanup(workspace_destroy) struct workspace workspace = WORKSPACE_NONE;
    cleanup(stage_free) struct stage stage = {.name = "bump",
                                              .log = EVIDENCE_BUMP,
                                              .describe = describe_bump,
                                              .context = run,
                                              .offline = "the audit caste never has a network"};
    auto_json cJSON *report = stage_run(run, &stage, &workspace, err);
    auto_buffer struct buffer bumps = {0};
    /* The worker will refuse too, and says why in a result. */
    if (json_integer(report, "exit_code", 0) == state_exit_code(STATE_REJECTED))
        return 0;
    if (stage_failure(&stage, report, err) < 0 || change_advance(run, &workspace, err) < 0 ||
        read_regular(folder, INPUT_BUMPS, RESULT_LIMIT, &bumps, err) < 0 ||
        input_put(run, INPUT_BUMPS, &bumps, err) < 0)
        return error_context(err, "the audit failed");
    return !git_oid_equal(&run->tree, &run->snapshot.tree);
}

static void describe_lock(void *context, struct job *job)
{
    const struct project *project = &((const struct run *)context)->plan->project;
    setup_describe(project, project->setup.lock_command, true, job);
}

/* It has the base's dependencies, among which the locking tool may be. */
static int relock(struct run *run, struct error *err)
{
    auto_free char *brief = text_headline(run->plan->project.setup.lock_command, 120);
    run_say(run, "skep: regenerating lock files: %s", brief);
    cleanup(workspace_destroy) struct workspace workspace = WORKSPACE_NONE;
    cleanup(stage_free) struct stage stage = {.name = "lock",
                                              .log = EVIDENCE_LOCK,
                                              .describe = describe_lock,
                                              .context = run,
                                              .sets_up = true};
    auto_json cJSON *report = stage_run(run, &stage, &workspace, err);
    if (setup_failure(run, &stage, report, err) < 0 || change_advance(run, &workspace, err) < 0)
        return error_context(err, "the lock command failed, so nothing is bumped: %s", brief);
    return 0;
}

bool audit_prepare(struct run *run)
{
    auto_error struct error err = {0};
    int bumped = run->plan->project.setup.lock_command ? bump(run, &err) : 0;
    if (bumped == 0)
        return true;
    if (bumped > 0 && !setup_for_base(run))
        return false;
    if (bumped > 0 && relock(run, &err) == 0)
        return true;
    if (run->cancelled)
        run_end_cancelled(run);
    else
        run_fail(run, bumped > 0 ? "lock_failed" : "audit_failed", &err);
    return false;
}
