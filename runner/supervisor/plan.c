#include "runner/supervisor/plan.h"

#include <string.h>

#include "common/path.h"
#include "common/places.h"
#include "common/words.h"
#include "policy/landing.h"

static int choose_caste(struct plan *plan, const char *name, struct error *err)
{
    plan->caste = caste_named(name);
    if (plan->caste && plan->caste->program)
        return 0;
    auto_strings struct strings built = {0};
    for (const struct caste *caste = castes; caste->name; caste++) {
        if (caste->program)
            strings_add(&built, caste->name);
    }
    auto_free char *list = strings_join(&built, ", ");
    error_usage(err, plan->caste ? "the caste %s is not built yet" : "there is no caste called %s",
                name);
    return error_fix(err, "choose one of: %s", list);
}

static int choose_mode(struct plan *plan, const char *mode, struct error *err)
{
    plan->overlay = !mode || text_is(mode, "sandbox");
    if (plan->overlay || text_is(mode, "workspace"))
        return 0;
    return error_usage(err, "--execution-mode is sandbox or workspace, not \"%s\"", mode);
}

static int choose_pin(struct plan *plan, const struct request *request, struct error *err)
{
    const char *pin = request->verify ? request->verify : plan->project.verify_command;
    if (pin && pin[strspn(pin, " \t\r\n")])
        plan->pin = copy_text(pin);
    plan->verify_timeout_ms = request->verify_timeout_ms        ? request->verify_timeout_ms
                              : plan->project.verify_timeout_ms ? plan->project.verify_timeout_ms
                                                                : VERIFY_TIMEOUT_DEFAULT_MS;
    if (plan->pin || !plan->caste->runs_pin)
        return 0;
    auto_free char *repo = words_quote(request->repo);
    auto_free char *skep = places_invocation();
    error_usage(err, "the %s has no command to run for %s", plan->caste->name, request->repo);
    return error_fix(err, "pin one: %s project setup %s --verify-command 'make test'", skep, repo);
}

static int choose_merge_base(struct plan *plan, const char *target, struct error *err)
{
    if (!target)
        return 0;
    if (!plan->caste->runs_pin)
        return error_usage(err, "--diff-base goes with --caste verifier");
    return repository_merge_base(&plan->repository, target, &plan->commit, &plan->merge_base,
                                 &plan->merge_base_tree, err);
}

static int check_artifacts(const struct strings *patterns, struct error *err)
{
    strings_each (pattern, patterns) {
        if (landing_pattern_check(pattern, err) == 0)
            continue;
        error_usage(err, "cannot use \"%s\" for --artifact", pattern);
        return error_fix(err, "write it from the top of the repository: 'out/', '*.xml'");
    }
    return 0;
}

int plan_check_grants(struct grants *grants, const struct repository *repository, struct error *err)
{
    for (size_t i = 0, given = grants->hide.count; i < given; i++) {
        const char *path = grants->hide.items[i];
        auto_free char *tidy = path_tidy(path);
        if (*tidy && *tidy != '/' && !path_within(tidy, ".."))
            strings_adopt(&grants->hide, path_join(repository->path, tidy));
    }
    if (grants_check(grants, err) < 0)
        return -1;
    strings_sort(&grants->hide);
    return 0;
}

static void add_if_within(struct strings *hidden, const char *path, const char *top)
{
    const char *rest = top ? path_within(path, top) : NULL;
    if (rest && *rest)
        strings_add(hidden, rest);
}

/* Hiding a link hides what it leads to as well. */
static void find_hidden(struct plan *plan)
{
    strings_each (path, &plan->grants.hide) {
        auto_free char *parent = path_parent(path);
        auto_free char *real_parent = path_resolve(parent);
        auto_free char *itself = path_join(real_parent, path_name(path));
        auto_free char *target = path_resolve(path);
        const char *tops[] = {plan->repository.path, plan->project.path};
        for (size_t i = 0; i < LENGTH(tops); i++) {
            add_if_within(&plan->hidden, itself, tops[i]);
            add_if_within(&plan->hidden, target, tops[i]);
        }
    }
    strings_sort(&plan->hidden);
}

static int merge_grants(struct plan *plan, const struct request *request, struct error *err)
{
    const struct grants *project = &plan->project.grants;
    grants_merge(&plan->own_grants, &request->grants);
    if (plan_check_grants(&plan->own_grants, &plan->repository, err) < 0)
        return -1;
    if (grants_check(&plan->project.grants, err) < 0) {
        error_context(err, "in the project's settings");
        return error_fix(err, "set them afresh: skep project setup REPO --reset ...");
    }
    grants_merge(&plan->grants, &plan->own_grants);
    /* What the project takes away holds even under --minimal. Its --resolve grants nothing. */
    const struct grants limits = {.hide = project->hide,
                                  .resolve = project->resolve,
                                  .limits = project->limits,
                                  .strict = project->strict};
    grants_merge(&plan->grants, request->minimal ? &limits : project);
    limits_override(&plan->grants.limits, &plan->own_grants.limits);
    find_hidden(plan);
    return 0;
}

int plan_make(struct plan *plan, const struct store *store, const struct request *request,
              struct error *err)
{
    if (choose_caste(plan, request->caste ? request->caste : DEFAULT_CASTE, err) < 0 ||
        choose_mode(plan, request->execution_mode, err) < 0 ||
        repository_open(&plan->repository, request->repo, err) < 0 ||
        repository_resolve(&plan->repository, request->ref, &plan->commit, &plan->tree, err) < 0 ||
        choose_merge_base(plan, request->diff_base, err) < 0 ||
        check_artifacts(&request->artifacts, err) < 0 ||
        projects_load(store, plan->repository.common, &plan->project, err) < 0 ||
        choose_pin(plan, request, err) < 0 || merge_grants(plan, request, err) < 0)
        return -1;
    if (!plan->caste->runs_pin && !request->instructions[strspn(request->instructions, " \t\r\n")])
        return error_usage(err, "the instructions are empty: say what the job should do");
    if (route_choose(&plan->route, plan->caste, request, &plan->grants, err) < 0 ||
        plan_model(plan, store, request, err) < 0)
        return -1;
    return plan_permit(plan, store, request, err);
}

void request_free(struct request *request)
{
    grants_free(&request->grants);
    strings_free(&request->shell_allow);
    strings_free(&request->artifacts);
}

void plan_free(struct plan *plan)
{
    route_free(&plan->route);
    repository_close(&plan->repository);
    project_free(&plan->project);
    free_at(&plan->pin);
    grants_free(&plan->own_grants);
    grants_free(&plan->grants);
    allowance_free(&plan->asked);
    allowance_free(&plan->allowance);
    free_at(&plan->template);
    strings_free(&plan->notes);
    provider_free(&plan->provider);
    strings_free(&plan->secrets);
    strings_free(&plan->hidden);
}
