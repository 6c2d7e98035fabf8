#include "runner/supervisor/plan/plan.h"
#include "runner/supervisor/plan/carry.h"

#include <fcntl.h>

#include "common/file.h"
#include "common/id.h"
#include "policy/dependencies.h"
#include "policy/given_variables.h"
#include "runner/record/shapes.h"
#include "runner/supervisor/plan/installation.h"
#include "runner/supervisor/plan/project.h"
#include "runner/supervisor/plan/repository.h"
#include "runner/workspace/storage/cache.h"

static int choose_caste(struct plan *plan, struct error *err)
{
    const char *name = plan->given.caste ? plan->given.caste : DEFAULT_CASTE;
    plan->caste = plan->request->caste ? plan->request->caste : caste_named(name);
    if (plan->caste)
        return 0;
    auto_strings struct strings names = {0};
    for (const struct caste *caste = castes; caste->name; caste++)
        strings_add(&names, caste->name);
    auto_free char *list = strings_join(&names, ", ");
    error_usage(err, "there is no caste called %s", name);
    return error_fix(err, "choose one of: %s", list);
}

static int check_grants(struct plan *plan, struct error *err)
{
    struct grants *given = &plan->given.grants;
    if (project_check_grants(given, &plan->repository, err) < 0)
        return -1;
    /* An earlier run's are checked with the project's, and may have gone since. */
    strings_merge(&given->carry, &plan->request->source.inherited.carry);
    if (grants_check(&plan->project.settings.grants, err) == 0)
        return 0;
    error_context(err, "in the project's settings");
    return error_fix(err, "set them afresh: skep project setup REPO --reset ...");
}

static int settle_settings(struct plan *plan, const struct store *store,
                           struct inspector *inspector, struct error *err)
{
    auto_strings struct strings tops = {0};
    auto_settings struct settings project = settings_new();
    if (project_load_whole(store, &plan->repository, &plan->project, &tops, &plan->notes, err) <
            0 ||
        check_grants(plan, err) < 0 ||
        project_recall_policy(&plan->given, &plan->repository, &plan->policy, err) < 0 ||
        plan_check_policy(plan, inspector, err) < 0 ||
        project_lay_policy(&plan->policy, &plan->project.settings, err) < 0)
        return -1;
    settings_fill(&project, &plan->project.settings, IN_PROJECT);
    /* What the project takes away holds even so. */
    if (plan->given.minimal)
        settings_narrow(&project);
    settings_fill(&plan->settings, &plan->given, ANYWHERE);
    settings_fill(&plan->settings, &project, IN_PROJECT);
    if (plan_enter_machine(plan, err) < 0 || plan_private_paths(plan, &tops, err) < 0)
        return -1;
    project_list_hidden(&plan->settings.grants.hide, &tops, &plan->hidden);
    if (plan->settings.setup.command)
        dependencies_named_by(plan->settings.setup.command, plan->repository.subdirectory,
                              &plan->setup_paths, &plan->setup_programs);
    if (text_is_blank(plan->settings.verify))
        free_at(&plan->settings.verify);
    return plan->settings.verify ? 0 : plan_check_unpinned(plan, err);
}

static int choose_route(struct plan *plan, struct inspector *inspector, struct error *err)
{
    const struct request *request = plan->request;
    const struct worker_choice choice = {
        plan->given.worker,       plan->given.worker_command,
        request->adapter_command, request->source.inherited.worker,
        plan->given.interactive,  source_is_adopted(&request->source)};
    if (source_needs_no_worker(&request->source)) {
        plan->route = (struct route){.name = copy_or_null(request->source.earlier->worker),
                                     .adapter_command = copy_or_null(request->adapter_command),
                                     .limits_commands = true};
        return 0;
    }
    if (caste_needs_instructions(plan->caste) && !choice.interactive && !choice.adopted &&
        text_is_blank(request->instructions))
        return error_usage(err, "the instructions are empty: say what the job should do");
    if (route_choose(&plan->route, plan->caste, choice, &plan->settings.grants, err) < 0)
        return -1;
    strings_each (program, &plan->route.programs) {
        if (installation_add(inspector, program, &plan->installations, err) < 0)
            return -1;
    }
    return 0;
}

static int refuse_lost_commit(const struct plan *plan, const char *commit, struct error *err)
{
    const struct record *earlier = plan->request->source.earlier;
    error_usage(err, "%s lacks the commit %.12s, which run %s started from", plan->repository.path,
                commit, id_short(earlier->task_id));
    if (earlier->kept)
        return error_fix(err, "fetch that commit, or lay the kept work on another with --ref");
    return earlier->patch
               ? error_fix(err, "fetch that commit, or use git apply on %s", earlier->patch)
               : error_fix(err, "fetch that commit, or start a new run");
}

static int choose_commit(struct plan *plan, struct error *err)
{
    const struct source *source = &plan->request->source;
    const struct record *earlier = source->earlier;
    const char *ref = plan->given.ref;
    if (source->same_as) {
        plan->commit = source->same_as->commit;
        plan->tree = source->same_as->tree;
        plan->branch = copy_or_null(source->same_as->branch);
        return plan_share_uncommitted(plan, source->same_as, err);
    }
    plan->branch = repository_branch_named(&plan->repository, ref);
    if (plan->given.dirty && !plan->given.diff_base &&
        git_repository_head_unborn(plan->repository.git) == 1)
        return 0;
    if (repository_resolve(&plan->repository, ref, &plan->commit, &plan->tree, err) < 0)
        return earlier && text_is(ref, earlier->base) ? refuse_lost_commit(plan, ref, err) : -1;
    const char *needed =
        earlier && text_is(ref, earlier->base) ? source_needed_commit(earlier) : NULL;
    git_oid commit, tree;
    if (needed && earlier->uncommitted &&
        repository_resolve(&plan->repository, needed, &commit, &tree, err) < 0)
        return refuse_lost_commit(plan, needed, err);
    if (earlier && source_kept_work(source) &&
        !text_is(earlier->base, git_id_text(&plan->commit).hex))
        strings_adopt(&plan->notes,
                      format("the kept work was done on %.12s: each of its files replaces this "
                             "commit's whole, and nothing is merged",
                             earlier->base));
    return 0;
}

static int settle_retries(struct plan *plan, struct error *err)
{
    const struct tries *tries = plan->request->tries;
    if (plan->given.retries > 0 && text_is(plan->route.name, DEFAULT_WORKER)) {
        error_usage(err, "the " DEFAULT_WORKER " worker applies a diff or a plan, and would do the "
                         "same again, so it refuses --retries");
        return error_fix(err, "choose an agent with --worker (skep workers)");
    }
    if (tries && tries->begun) {
        plan->settings.budget = tries->budget;
        plan->settings.most_tokens = tries->most_tokens;
    }
    return 0;
}

static void choose_history(struct plan *plan)
{
    const struct settings *settings = &plan->settings;
    plan->history.extent = (enum history_extent)text_index(
        settings->history ? settings->history : HISTORY_USUAL, history_choices);
    if (settings->diff_base)
        plan->history.target = repository_branch_named(&plan->repository, settings->diff_base);
}

int plan_make(struct plan *plan, const struct store *store, const struct request *request,
              struct inspector *inspector, struct error *err)
{
    *plan = (struct plan){request, .given = settings_new(), .settings = settings_new()};
    settings_fill(&plan->given, &request->settings, ANYWHERE);
    if (choose_caste(plan, err) < 0 || settings_check(&plan->given, plan->caste->name, err) < 0 ||
        plan_session(plan, err) < 0 || plan_check_dirty(plan, err) < 0 ||
        plan_open_repository(plan, store, err) < 0 || plan_follow_move(plan, store, err) < 0 ||
        choose_commit(plan, err) < 0 || plan_check_imported_base(plan, err) < 0 ||
        plan_subject(plan, store, err) < 0 || settle_settings(plan, store, inspector, err) < 0 ||
        plan_uncommitted(plan, store, inspector, err) < 0 ||
        plan_carry(plan, store, inspector, err) < 0 || plan_held_out(plan, inspector, err) < 0 ||
        cache_limit(err) < 0 || choose_route(plan, inspector, err) < 0 ||
        plan_credentials(plan, err) < 0 || plan_model(plan, store, err) < 0 ||
        settle_retries(plan, err) < 0)
        return -1;
    route_complete_settings(&plan->settings,
                            plan->route.worker && plan->route.worker->long_running);
    choose_history(plan);
    plan_typed_secrets(plan);
    if (given_variables_check_against(&plan->settings.grants.env, &plan->secrets, err) < 0 ||
        plan_describe_uncommitted(plan, inspector, err) < 0)
        return -1;
    /* Only now: the job has these anyway, so a copy in the user's part need not stop the run. */
    carry_add_secrets(&plan->carried, &plan->repository, &plan->secrets);
    if (plan_permit(plan, store, err) < 0 || plan_fit_machine(plan, store, err) < 0)
        return -1;
    return plan_agent_config(plan, store, inspector, err);
}

bool plan_job_is_pin(const struct plan *plan)
{
    return plan->caste->runs_pin && plan->route.own_program;
}

void plan_free(struct plan *plan)
{
    route_free(&plan->route);
    repository_close(&plan->repository);
    shape_free(&uncommitted_shape, &plan->uncommitted);
    if (plan->scratch.path) {
        tree_remove(AT_FDCWD, plan->scratch.path);
        close_at(&plan->scratch.claim);
    }
    free_at(&plan->scratch.path);
    strings_free(&plan->left_out);
    project_free(&plan->project);
    policy_free(&plan->policy);
    machine_free(&plan->machine);
    settings_free(&plan->given);
    settings_free(&plan->settings);
    record_free(&plan->reviewed);
    allowance_free(&plan->asked);
    allowance_free(&plan->allowance);
    free_at(&plan->branch);
    free_at(&plan->template);
    strings_free(&plan->notes);
    provider_free(&plan->provider);
    strings_free(&plan->secrets);
    strings_free(&plan->hidden);
    config_files_free(&plan->agent_config);
    history_rules_free(&plan->history);
    strings_free(&plan->carried);
    strings_free(&plan->setup_paths);
    strings_free(&plan->setup_programs);
    strings_free(&plan->installations);
}
