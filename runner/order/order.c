#include "runner/order/order.h"

#include <string.h>

#include "policy/landing.h"
#include "policy/templates.h"
#include "runner/supervisor/plan.h"
#include "workers/registry.h"

static int check_hosts(const struct strings *wanted, const struct strings *allowed,
                       const char *whose, struct error *err)
{
    strings_each (host, wanted) {
        if (!terms_cover_host(allowed, host))
            return error_forbidden(
                err, "%s needs the host %s, which is not among the operator's grants", whose, host);
    }
    return 0;
}

/* An approval or a template grants a host by name, which is more than a wildcard gives: see
 * terms.c. */
static void add_named(struct strings *named, const struct strings *grants)
{
    strings_each (grant, grants) {
        if (*grant != '*')
            strings_add(named, grant);
    }
}

static int check_allowance(const struct allowance *wanted, const struct ceiling *ceiling,
                           const struct project *project, struct error *err)
{
    cleanup(grants_free) struct grants most = {0};
    auto_strings struct strings named = {0};
    auto_strings struct strings wanted_by_name = {0};
    grants_merge(&most, &ceiling->grants);
    grants_merge(&most, &project->grants);
    add_named(&named, &most.network);
    add_named(&wanted_by_name, &wanted->network);
    if (check_hosts(&wanted->network, &most.network, "the template", err) < 0)
        return -1;
    if (check_hosts(&wanted_by_name, &named, "the template", err) < 0)
        return error_fix(err,
                         "a wildcard reaches no private address, so the operator must name it");
    strings_each (entry, &wanted->resolve) {
        if (!strings_has(&most.resolve, entry))
            return error_forbidden(
                err, "the template needs --resolve %s, which is not among the operator's grants",
                entry);
    }
    return 0;
}

static int fill_instructions(cJSON *ticket, const struct template *template, struct error *err)
{
    auto_strings struct strings parameters = {0};
    json_each (member, json_get(ticket, "params")) {
        if (!cJSON_IsString(member) || strchr(member->string, '='))
            return error_usage(err, "each of params must be a name and a string");
        strings_adopt(&parameters, format("%s=%s", member->string, member->valuestring));
    }
    const char *text = json_text(ticket, "instructions", "");
    bool own = *text || !template->instructions;
    text = own ? text : template->instructions;
    /* A learned template holds a past run's very words, and {{ in those is only text. */
    bool literal = parameters.count == 0 && (own || template->learned);
    auto_free char *filled = literal ? copy_text(text) : template_fill(text, &parameters, err);
    if (filled)
        json_set_text(ticket, "instructions", filled);
    return filled ? 0 : -1;
}

/* A template supplies what the order leaves out, and is held to the ceiling like the order. */
static int follow_template(cJSON *ticket, const struct ceiling *ceiling, const struct store *store,
                           const struct project *project, struct error *err)
{
    const char *name = json_text(ticket, "template", NULL);
    if (!name)
        return json_get(ticket, "params") ? error_usage(err, "params goes with template") : 0;
    cleanup(template_free) struct template template = {0};
    if (template_check_name(name, err) < 0 || templates_find(store, name, &template, err) < 0 ||
        check_allowance(&template.allowance, ceiling, project, err) < 0)
        return -1;
    if (!json_get(ticket, "caste"))
        json_set_text(ticket, "caste", template.caste);
    if (!json_get(ticket, "worker") && !ceiling->worker_command &&
        text_is(json_text(ticket, "caste", NULL), template.caste))
        json_set_text(ticket, "worker", template.worker);
    return fill_instructions(ticket, &template, err);
}

static int choose_worker(cJSON *ticket, const struct ceiling *ceiling, const struct caste *caste,
                         struct error *err)
{
    const char *asked = json_text(ticket, "worker", NULL), *worker, *model;
    const char *command = asked ? NULL : ceiling->worker_command;
    if (ceiling_choose_worker(ceiling, asked, &worker, err) < 0 ||
        ceiling_choose_model(ceiling, json_text(ticket, "model", NULL), &model, err) < 0)
        return -1;
    /* The operator's coding worker and model do not stop the jobs that have no use for them. */
    if (!caste->has_workers && command && worker_with_alias(command))
        command = NULL;
    if (!asked)
        json_set_text(ticket, "worker", caste->has_workers ? worker : NULL);
    json_set_text(ticket, "worker_command", command);

    const struct request request = {.worker = json_text(ticket, "worker", NULL),
                                    .worker_command = command};
    cleanup(route_free) struct route route = {0};
    if (route_choose(&route, caste, &request, &ceiling->grants, err) < 0)
        return -1;
    bool brokered =
        caste->calls_model && ceiling->broker && (!route.api || text_is(route.api, ANY_API));
    json_set_text(ticket, "broker", brokered ? ceiling->broker : NULL);
    if (!json_get(ticket, "model") && (brokered || route.api))
        json_set_text(ticket, "model", model);
    return 0;
}

static int add_terms(cJSON *ticket, const struct ceiling *ceiling, const struct store *store,
                     const struct project *project, const struct caste *caste, struct error *err)
{
    cleanup(terms_free) struct terms terms = {0};
    if (terms_settle(&terms, ceiling, store, project, ticket, caste->takes_network, err) < 0)
        return -1;
    if (terms.grants.network.count && !caste->takes_network)
        return error_usage(err, "the %s caste never has a network", caste->name);
    json_set(ticket, "grants", grants_to_json(&terms.grants));
    cJSON *budget = json_set(ticket, "budget", json_object());
    json_set_integer(budget, "wall_clock_seconds", terms.budget.wall_clock_seconds);
    json_set_integer(budget, "max_iterations", terms.budget.max_iterations);
    json_set_integer(budget, "max_actions", terms.budget.max_actions);
    json_set_integer(budget, "max_provider_calls", terms.budget.max_provider_calls);
    return 0;
}

static int check_instructions(const cJSON *ticket, const struct caste *caste, struct error *err)
{
    const char *text = json_text(ticket, "instructions", "");
    if (strlen(text) > TASK_INSTRUCTIONS_LIMIT)
        return error_usage(err, "the instructions are longer than %zu MiB",
                           TASK_INSTRUCTIONS_LIMIT / MIB);
    if (caste_needs_instructions(caste) && !text[strspn(text, " \t\r\n")])
        return error_usage(err, "instructions is missing or empty: say what the job should do");
    return 0;
}

/* What the plan would refuse only once the job's turn had come, and is quick to find now. */
static int check_ahead(const cJSON *ticket, const struct project *project,
                       const struct caste *caste, struct error *err)
{
    if (caste->runs_pin && !project->verify_command)
        return error_usage(err, "the %s has nothing to run: the project has no pin", caste->name);
    json_each (pattern, json_get(ticket, "artifacts")) {
        if (landing_pattern_check(pattern->valuestring, err) < 0)
            return error_usage(err, "each of artifacts must be a pattern like out/ or *.xml");
    }
    /* A remote may have gained the revision since its mirror was fetched. */
    for (const char *const *key = VALUES("ref", "diff_base"); *key; key++) {
        const char *revision = json_text(ticket, *key, NULL);
        cleanup(repository_close) struct repository repository = {0};
        git_oid commit, tree;
        if (revision && *project->path == '/' &&
            (repository_open(&repository, project->path, err) < 0 ||
             repository_resolve(&repository, revision, &commit, &tree, err) < 0))
            return -1;
    }
    return 0;
}

cJSON *order_check(const cJSON *order, const struct ceiling *ceiling, const struct store *store,
                   struct error *err)
{
    cleanup(project_free) struct project project = {0};
    if (order_check_fields(order, order_fields, err) < 0 ||
        order_check_revision("ref", json_text(order, "ref", NULL), err) < 0 ||
        order_check_revision("diff_base", json_text(order, "diff_base", NULL), err) < 0 ||
        ceiling_find_project(store, json_text(order, "repo", ""), &project, err) < 0)
        return NULL;
    if (json_flag(order, "auto_approve") && !ceiling->auto_approve) {
        error_forbidden(err, "auto_approve needs the operator's --allow-auto-approve");
        return NULL;
    }
    auto_json cJSON *ticket = json_copy(order);
    json_set_text(ticket, "repo", project.path);
    if (follow_template(ticket, ceiling, store, &project, err) < 0)
        return NULL;
    const struct caste *caste = caste_named(json_text(ticket, "caste", DEFAULT_CASTE));
    json_set_text(ticket, "caste", caste->name);
    if (choose_worker(ticket, ceiling, caste, err) < 0 ||
        add_terms(ticket, ceiling, store, &project, caste, err) < 0 ||
        check_instructions(ticket, caste, err) < 0 || check_ahead(ticket, &project, caste, err) < 0)
        return NULL;
    return take(ticket);
}

cJSON *order_resume(const cJSON *pending, const char *actor, const struct ceiling *ceiling,
                    const struct strings *approvable, const struct store *store, struct error *err)
{
    const char *id = json_text(pending, "task_id", "");
    cleanup(project_free) struct project project = {0};
    if (ceiling_find_project(store, json_text(pending, "repo", ""), &project, err) < 0)
        return NULL;
    auto_strings struct strings wanted = {0};
    auto_strings struct strings allowed = {0};
    json_strings(json_get(pending, "pending"), "network", &wanted);
    add_named(&allowed, &ceiling->grants.network);
    add_named(&allowed, &project.grants.network);
    strings_add_all(&allowed, approvable);
    if (check_hosts(&wanted, &allowed, "the run", err) < 0) {
        error_fix(err,
                  "the operator can approve it with skep review %s --approve, or allow that "
                  "here with --approvable HOST",
                  id);
        return NULL;
    }
    cJSON *ticket = json_object();
    json_set_text(ticket, "resume", id);
    json_set_text(ticket, "actor", actor);
    return ticket;
}
