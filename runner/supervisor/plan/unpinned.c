/* The runs that cannot do without a pin. */
#include "common/id.h"
#include "common/places.h"
#include "common/words.h"
#include "policy/unverified.h"
#include "runner/supervisor/plan/plan.h"
#include "runner/workspace/delivery/upstream.h"

static int advise_pin(const struct plan *plan, struct error *err)
{
    auto_free char *repo = words_quote(plan->request->source.repo);
    auto_free char *skep = places_invocation();
    return error_fix(err, "pin one: %s project setup %s --verify-command 'make test'%s", skep, repo,
                     plan->given.diff_base ? "; or give --policy a file that sets verify-command"
                                           : "");
}

/* The new run could land what nothing has checked and no key vouches for. */
static int check_import(const struct plan *plan, struct error *err)
{
    const struct source *source = &plan->request->source;
    if (!source->earlier || !record_is_unvouched(source->earlier) || source->kind == SOURCE_VISITED)
        return 0;
    error_usage(err, "run %s was imported, and %s has no pin to check its change with",
                id_short(source->earlier->task_id), source->repo);
    return advise_pin(plan, err);
}

static int check_caste(const struct plan *plan, struct error *err)
{
    if (!plan->caste->runs_pin)
        return 0;
    error_usage(err, "the %s has no command to run for %s", plan->caste->name,
                plan->request->source.repo);
    return advise_pin(plan, err);
}

/* Nobody reviews a phase's change, so only a pin stands between it and the default branch. */
static int check_phase_branch(const struct plan *plan, struct error *err)
{
    const struct skill_brief *skill = plan->request->skill;
    if (!skill || strings_has(&plan->settings.accept, ACCEPT_UNVERIFIED))
        return 0;
    const char *branch = skill->progress.identity.branch;
    enum branch_role role;
    if (upstream_branch_role(&plan->repository, branch, &role, err) < 0)
        return -1;
    if (role == BRANCH_ORDINARY)
        return 0;
    error_usage(err, "%s %s, and there is no pin to test the change with", branch,
                branch_role_text(role));
    return error_fix(err, "give one with --verify or in the project's settings, name another "
                          "branch, or push untested with --accept " ACCEPT_UNVERIFIED);
}

int plan_check_unpinned(const struct plan *plan, struct error *err)
{
    if (check_import(plan, err) < 0 || check_caste(plan, err) < 0)
        return -1;
    return check_phase_branch(plan, err);
}
