#include "runner/order/ceiling.h"

#include "common/path.h"
#include "common/words.h"
#include "runner/supervisor/plan.h"
#include "runner/workspace/repository/mirror.h"
#include "runner/workspace/repository/url.h"

enum refusal refusal_of(const struct error *err)
{
    return !err->usage            ? REFUSAL_NONE
           : err->number == EPERM ? REFUSAL_FORBIDDEN
                                  : REFUSAL_MALFORMED;
}

/* A worker that could never start is refused now, and not with each job. An order may name the
 * built-in one that it would get anyway. */
static int admit_worker(struct ceiling *ceiling, const char *worker, const char *command,
                        struct error *err)
{
    const struct request request = {.worker = worker, .worker_command = command};
    cleanup(route_free) struct route route = {0};
    if (route_choose(&route, caste_named(DEFAULT_CASTE), &request, &ceiling->grants, err) < 0)
        return -1;
    if (!worker && route.own_program)
        strings_add_once(&ceiling->other_workers, route.name);
    return 0;
}

int ceiling_check(struct ceiling *ceiling, struct error *err)
{
    if (ceiling->wall_clock_ms)
        ceiling->budget.wall_clock_seconds = (ceiling->wall_clock_ms + 999) / 1000;
    /* A relative --hide stays as typed: each job also reads it from the top of its repository. */
    auto_strings struct strings typed = {0};
    strings_add_all(&typed, &ceiling->grants.hide);
    if (grants_check(&ceiling->grants, err) < 0)
        return -1;
    strings_free(&ceiling->grants.hide);
    strings_add_all(&ceiling->grants.hide, &typed);
    strings_each (name, &ceiling->other_workers) {
        if (admit_worker(ceiling, name, NULL, err) < 0)
            return error_context(err, "--allow-worker");
    }
    return admit_worker(ceiling, ceiling->worker, ceiling->worker_command, err);
}

void ceiling_free(struct ceiling *ceiling)
{
    grants_free(&ceiling->grants);
    strings_free(&ceiling->other_workers);
    strings_free(&ceiling->other_models);
}

/* Leaves the project zeroed if the path is none's. */
static int load_checkout(const struct store *store, const char *repo, struct project *project,
                         struct error *err)
{
    auto_json cJSON *projects = projects_list(store, err);
    auto_free char *real = path_resolve(repo);
    cleanup(plan_free) struct plan plan = {0};
    json_each (settings, projects) {
        if (!*repo || !text_is(real, json_text(settings, "repo", "")))
            continue;
        if (repository_open(&plan.repository, real, err) < 0 ||
            projects_load(store, plan.repository.identity, &plan.project, err) < 0 ||
            plan_inherit_restrictions(&plan, store, err) < 0)
            return -1;
        *project = plan.project;
        plan.project = (struct project){0};
        break;
    }
    return projects ? 0 : -1;
}

static int load_mirror(const struct store *store, const char *url, struct project *project,
                       struct error *err)
{
    auto_free char *identity = mirror_path(store->path, url, err);
    return identity ? projects_load(store, identity, project, err) : -1;
}

int ceiling_find_project(const struct store *store, const char *repo, struct project *project,
                         struct error *err)
{
    if ((url_recognise(repo) ? load_mirror : load_checkout)(store, repo, project, err) < 0)
        return -1;
    if (project->path)
        return 0;
    auto_free char *shown = text_headline(repo, 200);
    auto_free char *quoted = words_quote(shown);
    error_forbidden(err, "%s is not a registered repository", quoted);
    return error_fix(err, "the operator can register it: skep project setup %s", quoted);
}

static int choose(const char *what, const char *own, const struct strings *others,
                  const char *asked, const char **chosen, struct error *err)
{
    *chosen = asked ? asked : own;
    if (!asked || text_is(own, asked) || strings_has(others, asked))
        return 0;
    auto_free char *shown = text_headline(asked, 100);
    auto_free char *quoted = words_quote(shown);
    error_forbidden(err, "the %s %s is not one that the operator allows", what, quoted);
    return error_fix(err, "leave it out, or have the operator add --allow-%s %s", what, quoted);
}

int ceiling_choose_worker(const struct ceiling *ceiling, const char *asked, const char **chosen,
                          struct error *err)
{
    return choose("worker", ceiling->worker, &ceiling->other_workers, asked, chosen, err);
}

int ceiling_choose_model(const struct ceiling *ceiling, const char *asked, const char **chosen,
                         struct error *err)
{
    return choose("model", ceiling->model, &ceiling->other_models, asked, chosen, err);
}
