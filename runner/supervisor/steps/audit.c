#include "runner/supervisor/steps/audit.h"

#include "common/beneath.h"
#include "common/contract/inputs.h"
#include "common/contract/message.h"
#include "common/path.h"
#include "runner/supervisor/setup/setup.h"
#include "runner/supervisor/steps/change.h"

static char *describe_terms(const struct settings *settings)
{
    auto_json cJSON *terms = json_object();
    json_set_strings(terms, "include", &settings->audit_include);
    json_set_strings(terms, "exclude", &settings->audit_exclude);
    json_set_strings(terms, "accept", &settings->accepted_advisories);
    return json_pack(terms);
}

void audit_attach(const struct plan *plan, struct job *job)
{
    const char *source = plan->settings.advisories;
    if (!source)
        return;
    auto_free char *target = path_join(JOB_ADVISORIES, path_name(source));
    job_attach(job, source, target)->borrowed = true;
    strings_adopt(&job->environment, format(ADVISORIES_VARIABLE "=%s", target));
    auto_free char *terms = describe_terms(&plan->settings);
    strings_adopt(&job->environment, format(AUDIT_TERMS_VARIABLE "=%s", terms));
}

static char *bumps_folder(const struct site *site)
{
    return path_join(site->work, "bumps");
}

static void describe_bump(void *context, struct job *job)
{
    const struct site *site = context;
    const struct route *route = &site->plan->route;
    auto_free char *out = bumps_folder(site);
    strings_add_all(&job->argv, &route->argv);
    strings_add(&job->argv, AUDIT_BUMP_OPTION);
    strings_add(&job->argv, JOB_OUT "/" INPUT_BUMPS);
    job->timeout_ms = site->plan->settings.budget.wall_clock_seconds * 1000;
    job_attach(job, route->own_program, route->argv.items[0])->borrowed = true;
    job_attach(job, out, JOB_OUT)->writable = true;
    audit_attach(site->plan, job);
}

/* Gives 1 if a manifest changed. */
static int bump(struct site *site, struct error *err)
{
    auto_free char *out = bumps_folder(site);
    auto_close int folder = stage_make_out(site, out, err);
    if (folder < 0)
        return -1;
    auto_workspace struct workspace workspace = WORKSPACE_NONE;
    auto_stage struct stage stage = {.name = "bump",
                                     .log = EVIDENCE_BUMP,
                                     .describe = describe_bump,
                                     .context = site,
                                     .works = true,
                                     .offline = "the audit caste never has a network"};
    if (stage_run(site, &stage, &workspace, err) < 0)
        return error_context(err, "the audit failed");
    auto_buffer struct buffer bumps = {0};
    /* The worker will refuse too, and says why in a result. */
    if (stage.end.exit_code == state_exit_code(STATE_REJECTED))
        return 0;
    if (stage_failure(&stage, err) < 0 || change_advance(site, &workspace, err) < 0 ||
        read_regular(folder, INPUT_BUMPS, RESULT_LIMIT, &bumps, err) < 0 ||
        evidence_put_input(&site->evidence, INPUT_BUMPS, &bumps, err) < 0)
        return error_context(err, "the audit failed");
    return site_has_change(site);
}

static void describe_lock(void *context, struct job *job)
{
    const struct site *site = context;
    setup_describe(site->plan, site->plan->settings.setup.lock_command, true, job);
}

/* It has the base's dependencies, among which the locking tool may be. */
static int relock(struct site *site, struct error *err)
{
    auto_free char *brief = record_brief_command(site->plan->settings.setup.lock_command);
    record_say(site->record, "skep: regenerating lock files: %s", brief);
    auto_workspace struct workspace workspace = WORKSPACE_NONE;
    auto_stage struct stage stage = {.name = "lock",
                                     .log = EVIDENCE_LOCK,
                                     .describe = describe_lock,
                                     .context = site,
                                     .works = true,
                                     .sets_up = true};
    if (setup_run(site, &stage, &workspace, err) < 0 || change_advance(site, &workspace, err) < 0)
        return error_context(err, "the lock command failed, so nothing is bumped: %s", brief);
    return 0;
}

void audit_prepare(struct site *site)
{
    auto_error struct error err = {0};
    if (!plan_audits_alone(site->plan)) {
        setup_for_base(site);
        return;
    }
    int bumped = site->plan->settings.setup.lock_command ? bump(site, &err) : 0;
    if (bumped < 0)
        site_fail(site, REASON_AUDIT_FAILED, &err);
    else if (bumped && setup_for_base(site) && relock(site, &err) < 0)
        site_fail(site, REASON_LOCK_FAILED, &err);
}
