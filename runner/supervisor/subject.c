/* Planning what a caste works on, beside its instructions: a diff, or advisories. */
#include <fcntl.h>
#include <stdlib.h>

#include "common/contract/inputs.h"
#include "common/file.h"
#include "common/id.h"
#include "common/path.h"
#include "runner/store/runs.h"
#include "runner/supervisor/plan.h"

static int check_options(const struct caste *caste, const struct request *request,
                         struct error *err)
{
    const struct {
        const char *given, *option, *castes;
        bool fits;
    } options[] = {
        {request->diff_base, "diff-base", "verifier or reviewer",
         caste->runs_pin || caste->reads == READS_DIFF},
        {request->review_of, "review-of", "reviewer", caste->reads == READS_DIFF},
        {request->advisories, "advisories", "audit", caste->reads == READS_ADVISORIES},
        {request->inbox, "inbox", "curator", caste->reads == READS_INBOX},
    };
    for (size_t i = 0; i < LENGTH(options); i++) {
        if (options[i].given && !options[i].fits)
            return error_usage(err, "--%s goes with --caste %s", options[i].option,
                               options[i].castes);
    }
    if (request->review_of && (request->diff_base || (request->ref && !request->resumption)))
        return error_usage(err, "--review-of takes the base from that run; leave out --%s",
                           request->diff_base ? "diff-base" : "ref");
    return 0;
}

static int choose_reviewed(struct plan *plan, const struct store *store, const char *typed,
                           struct error *err)
{
    const cJSON *other = plan->reviewed = runs_find(store, typed, err);
    if (!other)
        return -1;
    const char *id = id_short(json_text(other, "task_id", ""));
    auto_strings struct strings flags = {0};
    json_strings(other, "risk_flags", &flags);
    if (!text_is(json_text(other, "repository", NULL), plan->repository.common))
        return error_usage(err, "run %s was on %s: name that as REPO", id,
                           json_text(other, "repo", ""));
    if (!state_is_final(record_state(other)))
        return error_usage(err, "run %s is still going, so it has no change yet", id);
    if (strings_has(&flags, "secret_leak")) {
        error_usage(err, "the change of run %s may hold a secret, so it goes to no model", id);
        return error_fix(err, "read it yourself: skep review %s", id);
    }
    return repository_resolve(&plan->repository, json_text(other, "base", ""), &plan->commit,
                              &plan->tree, err);
}

static int choose_advisories(struct plan *plan, const struct store *store, const char *given,
                             struct error *err)
{
    const char *variable = getenv(ADVISORIES_VARIABLE);
    auto_strings struct strings found = {0};
    if (given || (variable && *variable)) {
        strings_add(&found, given ? given : variable);
        if (grants_check_paths(&found, given ? "--advisories" : ADVISORIES_VARIABLE, err) < 0)
            return -1;
        plan->advisories = path_resolve(found.items[0]);
        return 0;
    }
    plan->advisories = path_join(store->path, STATE_ADVISORIES);
    directory_list(AT_FDCWD, plan->advisories, SIZE_MAX, &found);
    strings_each (name, &found) {
        if (*name != '.')
            return 0;
    }
    auto_free char *skep = places_invocation();
    error_usage(err, "there are no advisories to audit against");
    return error_fix(err, "download them: %s advisories update; or pass --advisories PATH", skep);
}

int plan_subject(struct plan *plan, const struct store *store, const struct request *request,
                 struct error *err)
{
    if (check_options(plan->caste, request, err) < 0)
        return -1;
    if (request->diff_base)
        return repository_merge_base(&plan->repository, request->diff_base, &plan->commit,
                                     &plan->merge_base, &plan->merge_base_tree, err);
    if (request->review_of)
        return choose_reviewed(plan, store, request->review_of, err);
    return plan->caste->reads == READS_ADVISORIES
               ? choose_advisories(plan, store, request->advisories, err)
               : 0;
}

bool plan_reviews_nothing(const struct plan *plan, const struct request *request)
{
    if (plan->caste->reads != READS_DIFF)
        return false;
    if (request->diff_base)
        return git_oid_equal(&plan->tree, &plan->merge_base_tree);
    const char *tree = json_text(plan->reviewed, "tree", NULL);
    return !tree || text_is(tree, git_id_text(&plan->tree).hex);
}
