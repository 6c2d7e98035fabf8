/* Going on from an imported run that no key vouches for. */
#include "common/id.h"
#include "common/places.h"
#include "runner/supervisor/plan/plan.h"

static bool is_in_own_branch(const struct plan *plan, const struct record *earlier,
                             const char *commit)
{
    const char *const tips[] = {NULL, earlier->base_branch};
    for (size_t i = 0; i < LENGTH(tips); i++) {
        auto_error struct error absent = {0};
        git_oid tip, tree;
        if (repository_resolve(&plan->repository, tips[i], &tip, &tree, &absent) == 0 &&
            repository_contains(&plan->repository, &tip, commit))
            return true;
    }
    return false;
}

/* A run trusts its base: that is set up unasked, supplies the tests, and lands with no diff. */
int plan_check_imported_base(const struct plan *plan, struct error *err)
{
    const struct source *source = &plan->request->source;
    const struct record *earlier = source->earlier;
    if (!earlier || !record_is_unvouched(earlier) || source->kind == SOURCE_RECHECKED)
        return 0;
    const char *start = earlier->base;
    if (earlier->diff_base && is_in_own_branch(plan, earlier, start))
        start = earlier->diff_base->tip;
    if (is_in_own_branch(plan, earlier, start))
        return 0;
    auto_free char *skep = places_invocation();
    const char *id = id_short(earlier->task_id);
    error_usage(err, "run %s was imported, and its base %.12s is not in your branch", id, start);
    return error_fix(
        err, "move its change onto your branch, and go on from that run: %s recheck %s", skep, id);
}
