/* Re-verification: the pin, or else the worker's own commands, run on the captured tree in a new
 * sandbox that holds nothing else of the worker's. */
#include "runner/supervisor/evidence.h"
#include "runner/supervisor/stage.h"

struct verification {
    struct run *run;
    struct strings commands;
};

static void describe_job(void *context, struct job *job)
{
    const struct verification *verification = context;
    const struct plan *plan = verification->run->plan;
    strings_add(&job->argv, "/bin/sh");
    strings_add(&job->argv, "-c");
    if (verification->commands.count > 1) {
        strings_add(&job->argv, "for command; do /bin/sh -c \"$command\" || exit; done");
        strings_add(&job->argv, "sh");
    }
    strings_add_all(&job->argv, &verification->commands);
    strings_merge(&job->grants.ro, &plan->project.grants.ro);
    /* The project's variables only: those of this run were for its worker. */
    strings_add_all(&job->grants.env_allow, &plan->project.grants.env_allow);
    job->timeout_ms = plan->verify_timeout_ms;
}

static void record_outcome(struct run *run, const struct strings *commands, enum outcome outcome,
                           const char *details)
{
    const char *claim = json_text(json_get(run->record, "verification"), "outcome", NULL);
    cJSON *ours = json_get(run->record, "reverify");
    json_set_text(ours, "outcome", outcome_names[outcome]);
    json_set_flag(ours, "pinned", run->plan->pin && commands->count);
    json_set_flag(ours, "confirmed",
                  outcome == OUTCOME_PASSED && outcome_named(claim) == OUTCOME_PASSED);
    json_set_strings(ours, "commands", commands);
    json_set_text(ours, "details", details);
}

static enum outcome judge(struct run *run, const struct stage *stage, const cJSON *report,
                          struct error *why)
{
    int64_t status = json_integer(report, "exit_code", EXIT_SANDBOX);
    if (json_flag(report, "timed_out") && !report_excess(report)) {
        error_set(why, "it ran past its time limit of %g s",
                  (double)run->plan->verify_timeout_ms / 1000);
        error_fix(why, "--verify-timeout sets that");
        run_add_denial(run, "limit", "verify_timeout", 1, "--verify-timeout SECONDS");
        return OUTCOME_FAILED;
    }
    if (stage_failure(stage, report, why) == 0)
        return OUTCOME_PASSED;
    bool never_ran = !report || json_get(report, "error") || status == EXIT_NOT_FOUND ||
                     status == EXIT_CANNOT_RUN;
    return never_ran ? OUTCOME_UNAVAILABLE : OUTCOME_FAILED;
}

/* Through a link, the pin would pass or fail on some other part of the repository. */
static int check_directory(const struct run *run, struct error *why)
{
    const struct plan *plan = run->plan;
    if (git_oid_equal(&run->tree, &run->snapshot.tree) ||
        tree_check_subdirectory(change_objects(run), &plan->repository, &plan->commit, &run->tree,
                                why) == 0)
        return 0;
    if (!why->usage)
        return -1;
    error_clear(why);
    error_set(why, "the change leaves no directory %s to verify in", plan->repository.subdirectory);
    return error_fix(why, "to move or remove it, run on the directory above it");
}

static void run_commands(struct verification *verification)
{
    struct run *run = verification->run;
    auto_free char *shown = strings_join(&verification->commands, "; ");
    auto_free char *brief = text_headline(shown, 120);
    run_say(run, "skep: re-verifying on a clean tree: %s", brief);

    cleanup(workspace_destroy) struct workspace workspace = WORKSPACE_NONE;
    cleanup(stage_free) struct stage stage = {
        "verify", EVIDENCE_VERIFY, describe_job,
        NULL,     verification,    .offline = "verification never has a network"};
    auto_error struct error why = {0};
    auto_json cJSON *report =
        check_directory(run, &why) < 0 ? NULL : stage_run(run, &stage, &workspace, &why);
    if (run->cancelled) {
        record_outcome(run, &verification->commands, OUTCOME_UNAVAILABLE, "it was cancelled");
        run_end_cancelled(run);
        return;
    }
    enum outcome outcome = judge(run, &stage, report, &why);
    auto_free char *details = why.cause ? error_text(&why) : copy_text("");
    record_outcome(run, &verification->commands, outcome, details);
    if (inspector_failed(&why))
        run_fail(run, "inspector_failed", &why);
    if (run->state != STATE_COMPLETED)
        return;
    if (outcome == OUTCOME_FAILED)
        run_end(run, STATE_FAILED, "reverify_failed", "re-verification failed: %s: %s", brief,
                details);
    else if (outcome == OUTCOME_UNAVAILABLE && run->plan->pin)
        run_end(run, STATE_FAILED, "pin_unavailable", "the pin could not run: %s: %s", brief,
                details);
}

void reverify(struct run *run)
{
    const struct plan *plan = run->plan;
    struct verification verification = {.run = run};
    bool changed = plan->caste->lands_patch && !git_oid_equal(&run->tree, &run->snapshot.tree);
    if (!run->result || (run->state != STATE_COMPLETED && run->state != STATE_FAILED))
        return;
    if (!changed && !plan->caste->runs_pin) {
        record_outcome(run, &verification.commands, OUTCOME_UNAVAILABLE,
                       "there is no patch to verify");
        return;
    }
    if (plan->pin)
        strings_add(&verification.commands, plan->pin);
    else
        strings_add_all(&verification.commands, &run->replay);

    if (plan->caste->runs_pin && plan->route.own_program) {
        /* Our own worker has just run the pin on a clean tree. Once is what was asked for. */
        const char *claim = json_text(json_get(run->record, "verification"), "outcome", NULL);
        enum outcome outcome = outcome_named(claim);
        record_outcome(run, &verification.commands, outcome ? outcome : OUTCOME_UNAVAILABLE,
                       "the pin ran once, as the job itself");
    } else if (verification.commands.count == 0) {
        record_outcome(run, &verification.commands, OUTCOME_UNAVAILABLE,
                       "there is no pin, and the worker recorded no command");
    } else if (!setup_for_patch(run)) {
        record_outcome(run, &(struct strings){0}, OUTCOME_UNAVAILABLE,
                       "the patch's dependencies are not set up");
    } else {
        run_commands(&verification);
    }
    if (plan->caste->reads == READS_ADVISORIES && !plan->project.setup.command)
        run_note(run, "the suite did not run against the new versions, as nothing installs them: "
                      "project setup --setup-command CMD");
    strings_free(&verification.commands);
}
