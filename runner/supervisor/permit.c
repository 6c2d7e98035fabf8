/* Deciding a run's hosts and commands, from its flags, its project, a template and approvals. */
#include "policy/commands.h"
#include "runner/supervisor/plan.h"

/* --hide, --strict and --resolve grant nothing, and a worker's own variable comes with it. */
static bool has_grant_flags(const struct request *request)
{
    const struct grants *grants = &request->grants;
    strings_each (name, &grants->env_allow) {
        if (!text_starts(name, "SKEP_") || !text_ends(name, "_CMD"))
            return true;
    }
    return grants->ro.count || grants->secret_env.count || grants->network.count ||
           grants->allow_nested || request->shell_allow.count || request->minimal;
}

static void apply_template(struct plan *plan, const struct template *template)
{
    auto_strings struct strings lines = {0};
    allowance_describe(&template->allowance, &lines);
    auto_free char *list = strings_join(&lines, "; ");
    plan->template = copy_text(template->name);
    allowance_merge(&plan->asked, &template->allowance);
    if (lines.count)
        strings_adopt(&plan->notes, format("the template %s grants: %s", template->name, list));
}

static int use_named_template(struct plan *plan, const struct store *store, const char *name,
                              struct error *err)
{
    cleanup(template_free) struct template template = {0};
    if (templates_find(store, name, &template, err) < 0)
        return -1;
    if (template.repository && !text_is(template.repository, plan->repository.identity)) {
        error_usage(err, "the template %s belongs to %s", name, template.repo);
        return error_fix(err, "add one for this repository: skep template add --help");
    }
    apply_template(plan, &template);
    return 0;
}

/* Instructions may come from a stranger, so a match alone grants nothing. */
static int offer_templates(struct plan *plan, const struct store *store,
                           const struct request *request, struct error *err)
{
    cleanup(templates_free) struct templates matches = {0};
    if (templates_suggest(store, plan->repository.identity, plan->caste->name,
                          request->instructions, &matches, err) < 0)
        return -1;
    const struct template *chosen = NULL;
    if (matches.count == 1 && plan->project.auto_template &&
        (plan->route.limits_commands || !matches.items[0].allowance.shell_limited))
        chosen = matches.items;
    else if (matches.count && request->choose_template)
        chosen = request->choose_template(&matches);
    if (chosen) {
        apply_template(plan, chosen);
        return 0;
    }
    array_each (match, &matches)
        strings_adopt(
            &plan->notes,
            format("a similar task has a template; to use its grants: --template %s", match->name));
    return 0;
}

static int read_flags(struct plan *plan, const struct request *request, struct error *err)
{
    strings_each (text, &request->shell_allow) {
        auto_free char *prefix = command_prefix_parse(text, err);
        if (!prefix)
            return -1;
        strings_add_once(&plan->asked.shell_allow, prefix);
    }
    plan->asked.shell_limited =
        request->shell_allow.count || (request->minimal && plan->route.limits_commands);
    strings_add_all(&plan->asked.network, &plan->own_grants.network);
    strings_add_all(&plan->asked.resolve, &plan->own_grants.resolve);
    if (request->minimal && plan->caste->has_workers && !plan->route.limits_commands)
        strings_adopt(&plan->notes, format("the %s worker cannot limit the commands that its agent "
                                           "runs, so --minimal does not",
                                           plan->route.name));
    return 0;
}

static int check_caste(const struct plan *plan, struct error *err)
{
    const struct allowance *asked = &plan->asked;
    if (!plan->caste->takes_network && (asked->network.count || asked->resolve.count)) {
        error_usage(err, "the %s caste never has a network, so it refuses --%s", plan->caste->name,
                    asked->network.count ? "network" : "resolve");
        return error_fix(err, "for one command with a network, use: skep exec --network HOST");
    }
    if (!asked->shell_limited || plan->route.limits_commands)
        return 0;
    error_usage(err,
                "the %s %s cannot limit the commands that it runs, so it refuses --shell-allow",
                plan->route.name ? plan->route.name : plan->caste->name,
                plan->route.name ? "worker" : "caste");
    return error_fix(err, "leave it out: the sandbox confines every command all the same");
}

int plan_permit(struct plan *plan, const struct store *store, const struct request *request,
                struct error *err)
{
    const struct resumption *resumption = request->resumption;
    if (request->template && (request->no_template || request->minimal))
        return error_usage(err, "give --template or --%s, not both",
                           request->minimal ? "minimal" : "no-template");
    if (read_flags(plan, request, err) < 0 ||
        (request->template && use_named_template(plan, store, request->template, err) < 0) ||
        (!request->template && !request->no_template && !request->earlier &&
         !has_grant_flags(request) && offer_templates(plan, store, request, err) < 0))
        return -1;
    cleanup(allowance_free) struct allowance earlier = {0};
    allowance_from_json(request->earlier_allowance, &earlier);
    allowance_merge(&plan->asked, &earlier);
    if (resumption && resumption->template)
        plan->template = copy_text(resumption->template);
    if (check_caste(plan, err) < 0)
        return -1;

    allowance_merge(&plan->allowance, &plan->asked);
    if (resumption)
        allowance_merge(&plan->allowance, &resumption->granted);
    if (plan->caste->takes_network) {
        strings_merge(&plan->allowance.network, &plan->grants.network);
        strings_merge(&plan->allowance.resolve, &plan->grants.resolve);
    }
    return 0;
}
