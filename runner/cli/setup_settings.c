#include "runner/cli/setup_settings.h"

#include <string.h>

#include "policy/hosts.h"
#include "policy/landing.h"

static void set_text(char **member, const char *typed)
{
    if (typed)
        replace_text(member, typed[strspn(typed, " \t\r\n")] ? copy_text(typed) : NULL);
}

static int settle_trusted_ref(const struct repository *repository, struct setup *setup,
                              struct error *err)
{
    const char *name = setup->trusted_ref;
    if (strstr(name, "HEAD") == name || text_ends(name, "_HEAD") || *name == '@') {
        error_usage(err, "--trusted-ref %s would trust whatever is checked out or fetched", name);
        return error_fix(err, "name a branch that only reviewed changes reach");
    }
    replace_text(&setup->trusted_ref, repository_trusted_name(repository, name, err));
    return setup->trusted_ref ? 0 : -1;
}

static int check_variables(const struct project *project, struct error *err)
{
    strings_each (name, &project->setup.env) {
        if (!*name || name[strcspn(name, "=, ")] || text_is(name, "HOME")) {
            /* What follows an equals sign may be a secret, so it is not repeated. */
            error_usage(err, "--setup-env takes the name of one variable, other than HOME");
            return error_fix(err, "export it where you start runs, and pass only its name");
        }
        if (strings_has(&project->grants.env_allow, name)) {
            error_usage(err, "%s cannot be both for the trusted set-up only and for every job",
                        name);
            return error_fix(err,
                             "keep --setup-env or --env-allow; --reset forgets earlier settings");
        }
    }
    return 0;
}

int setup_settings_apply(const struct setup_settings *settings, const struct repository *repository,
                         struct project *project, struct error *err)
{
    struct setup *setup = &project->setup;
    set_text(&setup->command, settings->command);
    set_text(&setup->lock_command, settings->lock_command);
    set_text(&setup->trusted_ref, settings->trusted_ref);
    if (settings->trusted_ref && setup->trusted_ref &&
        settle_trusted_ref(repository, setup, err) < 0)
        return -1;
    if (settings->more.timeout_ms)
        setup->timeout_ms = settings->more.timeout_ms;
    strings_each (host, &settings->more.network) {
        if (hosts_parse(host, &setup->network, err) < 0)
            return error_context(err, "in --setup-network");
    }
    strings_each (pattern, &settings->more.inputs) {
        if (landing_pattern_check(pattern, err) < 0) {
            error_usage(err, "cannot use \"%s\" for --setup-input", pattern);
            return error_fix(err, "write it from the top of the repository: 'scripts/', '*.proto'");
        }
    }
    strings_merge(&setup->inputs, &settings->more.inputs);
    strings_merge(&setup->env, &settings->more.env);
    return check_variables(project, err);
}
