#include "runner/supervisor/plan.h"

#include <string.h>

#include "common/path.h"
#include "common/places.h"
#include "common/words.h"
#include "policy/dependencies.h"
#include "policy/landing.h"
#include "runner/workspace/storage/cache.h"

static int choose_caste(struct plan *plan, const char *name, struct error *err)
{
    plan->caste = caste_named(name);
    if (plan->caste)
        return 0;
    auto_strings struct strings names = {0};
    for (const struct caste *caste = castes; caste->name; caste++)
        strings_add(&names, caste->name);
    auto_free char *list = strings_join(&names, ", ");
    error_usage(err, "there is no caste called %s", name);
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
        auto_free char *inside = path_join(repository->name, tidy);
        if (*tidy && *tidy != '/' && *repository->subdirectory)
            strings_adopt(&grants->hide, path_tidy(inside));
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
        strings_each (top, &plan->checkouts) {
            add_if_within(&plan->hidden, itself, top);
            add_if_within(&plan->hidden, target, top);
        }
    }
    strings_sort(&plan->hidden);
}

static int merge_grants(struct plan *plan, const struct request *request, struct error *err)
{
    const struct grants *project = &plan->project.grants;
    grants_merge(&plan->own_grants, &request->grants);
    if (carry_check(&plan->own_grants.carry, &plan->repository, err) < 0)
        return -1;
    /* An earlier run's are checked with the project's, and may have gone since. */
    strings_merge(&plan->own_grants.carry, &request->earlier_carry);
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
              struct inspector *inspector, struct error *err)
{
    if (choose_caste(plan, request->caste ? request->caste : DEFAULT_CASTE, err) < 0 ||
        choose_mode(plan, request->execution_mode, err) < 0 ||
        plan_open_source(plan, store, request, err) < 0 ||
        repository_resolve(&plan->repository, request->ref, &plan->commit, &plan->tree, err) < 0 ||
        plan_subject(plan, store, request, err) < 0 ||
        check_artifacts(&request->artifacts, err) < 0 ||
        projects_load(store, plan->repository.identity, &plan->project, err) < 0 ||
        plan_inherit_restrictions(plan, store, err) < 0 || choose_pin(plan, request, err) < 0 ||
        merge_grants(plan, request, err) < 0 || plan_carry(plan, store, inspector, err) < 0 ||
        cache_limit(err) < 0)
        return -1;
    if (plan->project.setup.command)
        dependencies_named_by(plan->project.setup.command, plan->repository.subdirectory,
                              &plan->setup_paths, &plan->setup_programs);
    if (caste_needs_instructions(plan->caste) &&
        !request->instructions[strspn(request->instructions, " \t\r\n")])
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
    strings_free(&request->earlier_carry);
}

void plan_free(struct plan *plan)
{
    route_free(&plan->route);
    repository_close(&plan->repository);
    project_free(&plan->project);
    free_at(&plan->pin);
    json_free(&plan->reviewed);
    free_at(&plan->advisories);
    grants_free(&plan->own_grants);
    grants_free(&plan->grants);
    allowance_free(&plan->asked);
    allowance_free(&plan->allowance);
    free_at(&plan->template);
    strings_free(&plan->notes);
    provider_free(&plan->provider);
    strings_free(&plan->secrets);
    strings_free(&plan->hidden);
    strings_free(&plan->checkouts);
    strings_free(&plan->carried);
    strings_free(&plan->setup_paths);
    strings_free(&plan->setup_programs);
}
