#include "runner/supervisor/stage/check.h"

#include <fcntl.h>

#include "runner/observe/observe.h"

struct checking {
    const struct plan *plan;
    const struct check *check;
    const struct workspace *workspace;
    struct observation *observation;
    struct error *unobserved;
};

static void describe_job(void *context, struct job *job)
{
    const struct checking *checking = context;
    const struct strings *commands = checking->check->commands;
    const struct grants *project = &checking->plan->project.settings.grants;
    strings_add(&job->argv, "/bin/sh");
    strings_add(&job->argv, "-c");
    if (commands->count > 1) {
        strings_add(&job->argv, "for command; do /bin/sh -c \"$command\" || exit; done");
        strings_add(&job->argv, "sh");
    }
    strings_add_all(&job->argv, commands);
    strings_merge(&job->grants.ro, &project->ro);
    /* The project's variables only: those of this run were for its worker. */
    strings_add_all(&job->grants.env_allow, &project->env_allow);
    job->timeout_ms = checking->plan->settings.verify_timeout_ms;
    observation_attach(checking->observation, checking->workspace, job, checking->unobserved);
}

static int keep_tests(struct site *site, const struct checking *checking, struct error *err)
{
    static const char *const statuses[] = {
        [TEST_PASSED] = "passed", [TEST_SKIPPED] = "skipped", [TEST_FAILED] = "failed"};
    if (checking->unobserved->cause)
        return error_set(err, "%s", checking->unobserved->cause);
    auto_tests struct tests tests = {0};
    auto_close int log = openat(site->evidence.folder, checking->check->log, O_RDONLY | O_CLOEXEC);
    if (observation_collect(checking->observation, checking->workspace, log, &tests, err) < 0)
        return -1;
    if (!tests.count)
        return 0;
    auto_json cJSON *json = json_object();
    cJSON *list = json_set(json, "tests", json_list());
    array_each (test, &tests) {
        cJSON *item = json_append(list, json_object());
        json_set_text(item, "name", test->name);
        json_set_text(item, "status", statuses[test->status]);
        json_set_text(item, "file", test->file);
        json_set_text(item, "output", test->output);
    }
    return evidence_put_json(&site->evidence, "tests.json", json, err);
}

static enum outcome judge(struct site *site, const struct stage *stage, struct error *why)
{
    const struct stage_end *end = &stage->end;
    if (end->timed_out && !end->excess) {
        error_set(why, "it ran past its time limit of %g s",
                  (double)site->plan->settings.verify_timeout_ms / 1000);
        error_fix(why, "--verify-timeout sets that");
        record_add_denial(site->record, "limit", "verify_timeout", 1, "--verify-timeout SECONDS");
        return OUTCOME_FAILED;
    }
    if (stage_failure(stage, why) == 0)
        return OUTCOME_PASSED;
    bool never_ran =
        end->error.cause || end->exit_code == EXIT_NOT_FOUND || end->exit_code == EXIT_CANNOT_RUN;
    return never_ran ? OUTCOME_UNAVAILABLE : OUTCOME_FAILED;
}

enum outcome check_run(struct site *site, const struct check *check, struct error *why)
{
    auto_workspace struct workspace workspace = WORKSPACE_NONE;
    auto_error struct error unobserved = {0};
    auto_observation struct observation observation = {
        .reading = &site->reading,
        .report_patterns = &site->plan->settings.test_reports,
        .directory = site->plan->repository.subdirectory};
    struct checking checking = {site->plan, check, &workspace, &observation, &unobserved};
    auto_stage struct stage stage = {check->name, check->log, describe_job, .context = &checking,
                                     .offline = "verification never has a network"};
    int status = stage_run(site, &stage, &workspace, why);
    if (site_is_cancelled(site))
        status = error_set(why, "it was cancelled");
    if (status == 0)
        status = keep_tests(site, &checking, why);
    return status < 0 ? OUTCOME_UNAVAILABLE : judge(site, &stage, why);
}
