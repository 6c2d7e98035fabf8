/* Deciding a run's hosts and commands, from its flags, its project, a template and approvals. */
#include "policy/commands.h"
#include "runner/supervisor/plan/plan.h"

/* A worker's own variable comes with it, and so does not count. */
static bool has_grant_flags(const struct settings *given)
{
    settings_each (row, IN_RUN) {
        if (row->widens && setting_is_given(row, given) &&
            setting_member(row, given) != &given->grants.env_allow)
            return true;
    }
    strings_each (name, &given->grants.env_allow) {
        if (!text_starts(name, "SKEP_") || !text_ends(name, "_CMD"))
            return true;
    }
    return given->minimal;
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
static int offer_templates(struct plan *plan, const struct store *store, struct error *err)
{
    cleanup(templates_free) struct templates matches = {0};
    if (templates_suggest(store, plan->repository.identity, plan->caste->name,
                          plan->request->instructions, &matches, err) < 0)
        return -1;
    const struct template *chosen = NULL;
    if (matches.count == 1 && plan->settings.auto_template &&
        (plan->route.limits_commands || !matches.items[0].allowance.shell_limited))
        chosen = matches.items;
    else if (matches.count && plan->request->choose_template)
        chosen = plan->request->choose_template(&matches);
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

static int read_flags(struct plan *plan, struct error *err)
{
    strings_each (text, &plan->given.shell_allow) {
        auto_free char *prefix = command_prefix_parse(text, err);
        if (!prefix)
            return -1;
        strings_add_once(&plan->asked.shell_allow, prefix);
    }
    plan->asked.shell_limited =
        plan->given.shell_allow.count || (plan->given.minimal && plan->route.limits_commands);
    strings_add_all(&plan->asked.network, &plan->given.grants.network);
    strings_add_all(&plan->asked.resolve, &plan->given.grants.resolve);
    if (plan->given.minimal && plan->caste->has_workers && !plan->route.limits_commands)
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

static int choose_template(struct plan *plan, const struct store *store, struct error *err)
{
    const struct settings *given = &plan->given;
    const struct source *source = &plan->request->source;
    if (given->template && (given->no_template || given->minimal))
        return error_usage(err, "give --template or --%s, not both",
                           given->minimal ? "minimal" : "no-template");
    if (given->template)
        return use_named_template(plan, store, given->template, err);
    if (source->kind == SOURCE_RESUMED)
        plan->template = copy_or_null(source->earlier->template);
    bool offer = !given->no_template && source->kind == SOURCE_COMMIT && !has_grant_flags(given);
    return offer ? offer_templates(plan, store, err) : 0;
}

int plan_permit(struct plan *plan, const struct store *store, struct error *err)
{
    const struct source *source = &plan->request->source;
    if (read_flags(plan, err) < 0 || choose_template(plan, store, err) < 0)
        return -1;
    allowance_merge(&plan->asked, &source->inherited.asked);
    if (check_caste(plan, err) < 0)
        return -1;
    allowance_merge(&plan->allowance, &plan->asked);
    allowance_merge(&plan->allowance, &source->resumption.granted);
    if (plan->caste->takes_network) {
        strings_merge(&plan->allowance.network, &plan->settings.grants.network);
        strings_merge(&plan->allowance.resolve, &plan->settings.grants.resolve);
    }
    return 0;
}
