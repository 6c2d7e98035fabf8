/* Judging a proposed change for CI: --diff-base and --fail-on-risk. */
#include <fcntl.h>

#include "common/contract/inputs.h"
#include "common/file.h"
#include "common/path.h"
#include "runner/supervisor/run.h"

static int compare(struct run *run, struct error *err)
{
    const struct plan *plan = run->plan;
    auto_free char *fetched = path_join(run->work, "diff-base");
    if (repository_fetch_missing(&plan->repository, &plan->merge_base, fetched, err) < 0)
        return -1;
    struct objects objects =
        objects_of(&run->snapshot, file_exists(AT_FDCWD, fetched) ? fetched : NULL);
    return change_describe(run, objects, &plan->merge_base_tree, &plan->tree, err);
}

/* The record gains a patch but no tree, so there is nothing that an approval could land. */
void proposal_describe(struct run *run)
{
    const char *target = run->request->diff_base;
    auto_error struct error err = {0};
    if (!target || !run->plan->caste->runs_pin || run->cancelled)
        return;
    if (git_oid_equal(&run->plan->merge_base_tree, &run->plan->tree)) {
        run_note(run, "the commit changes nothing since its merge base with %s", target);
    } else if (compare(run, &err) < 0) {
        run_notice_cancellation(run);
        error_context(&err, "cannot compare the commit with %s", target);
        run_fail(run, "diff_failed", &err);
    }
}

void proposal_enforce_risks(struct run *run)
{
    auto_strings struct strings flags = {0};
    json_strings(run->record, "risk_flags", &flags);
    if (!run->request->fail_on_risk || !flags.count || run->state != STATE_COMPLETED)
        return;
    if (strings_has(&flags, RISK_DO_NOT_SHIP)) {
        run_end(run, STATE_FAILED, "risk_flagged",
                "--fail-on-risk fails the run for its verdict: %s",
                json_text(run->record, "summary", ""));
        return;
    }
    auto_free char *names = strings_join(&flags, ", ");
    run_end(run, STATE_FAILED, "risk_flagged", "--fail-on-risk fails the run for its flag%s: %s",
            plural(flags.count), names);
}
