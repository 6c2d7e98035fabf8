/* Running the set-up command in a sandbox of its own, and keeping what it leaves. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/mask.h"
#include "common/path.h"
#include "common/places.h"
#include "runner/supervisor/setup/parts.h"
#include "runner/workspace/job/layer.h"

/* In the layer's folder, so that what it makes can be moved there on any filesystem. */
static int make_workspace(void *context, struct workspace *workspace, struct error *err)
{
    const struct build *build = context;
    const struct site *site = build->site;
    auto_free char *folder = path_join(build->layer, "workspace");
    tree_remove(AT_FDCWD, folder);
    if (layer_begin(build->layer, build->seed, &site->snapshot.owner, err) < 0)
        return -1;
    if (!build->snapshot)
        return stage_show_tree(site, folder, workspace, err);
    if (workspace_create(workspace, build->snapshot, folder, site->overlay, err) < 0)
        return -1;
    return build->bumped ? workspace_show_files(workspace, site->tree_objects, &site->tree,
                                                build->bumped, err)
                         : 0;
}

void setup_describe(const struct plan *plan, const char *command, bool network, struct job *job)
{
    const struct settings *project = &plan->project.settings;
    strings_add(&job->argv, "/bin/sh");
    strings_add(&job->argv, "-c");
    strings_add(&job->argv, command);
    strings_merge(&job->grants.ro, &project->grants.ro);
    strings_add_all(&job->grants.env_allow, &project->grants.env_allow);
    job->grants.allow_nested |= project->grants.allow_nested;
    if (network) {
        strings_add_all(&job->grants.network, &project->setup.network);
        strings_add_all(&job->grants.resolve, &project->grants.resolve);
    }
    job->timeout_ms = plan->settings.setup.timeout_ms;
}

static void describe_job(void *context, struct job *job)
{
    const struct build *build = context;
    const struct plan *plan = build->site->plan;
    auto_free char *home = path_join(build->layer, LAYER_HOME);
    setup_describe(plan, plan->settings.setup.command, build->network, job);
    if (build->trusted)
        strings_merge(&job->grants.env_allow, &plan->settings.setup.env);
    /* With no network no retry can succeed, and npm alone would wait 70 s before it gave up. */
    if (!build->network)
        strings_split(&job->environment,
                      "npm_config_fetch_retries=0 PIP_RETRIES=0 CARGO_NET_RETRY=0", ' ');
    job_attach(job, home, JOB_HOME)->writable = true;
}

int setup_run(struct site *site, struct stage *stage, struct workspace *workspace,
              struct error *err)
{
    if (stage_run(site, stage, workspace, err) < 0)
        return -1;
    if (site->cancellation.seen)
        return error_set(err, "it was cancelled");
    if (!stage->end.timed_out || stage->end.excess)
        return stage_failure(stage, err);
    record_add_denial(site->record, "limit", "setup_timeout", 1,
                      "project setup --setup-timeout SECONDS");
    return error_set(err, "it ran past its time limit of %g s",
                     (double)site->plan->settings.setup.timeout_ms / 1000);
}

static int install(struct build *build, struct stage *stage, struct workspace *workspace,
                   struct error *err)
{
    const struct setup *setup = &build->site->plan->settings.setup;
    if (setup_run(build->site, stage, workspace, err) == 0)
        return 0;
    build->denied = stage->end.denied_host;
    if (!err->fix && setup->env.count && !build->trusted)
        error_fix(err, "only a set-up on the trusted ref gets %s", setup->env.items[0]);
    return -1;
}

static void note_paths(struct strings *notes, const struct strings *paths, const char *what)
{
    if (!paths->count)
        return;
    auto_free char *first = text_headline(paths->items[0], 200);
    strings_adopt(notes, paths->count == 1
                             ? format("%s: %s", what, first)
                             : format("%s: %s and %zu more", what, first, paths->count - 1));
}

/* Only what this build was given. A run's own secret must not shape a layer that others use, and an
 * untrusted build must not learn from what is removed that it guessed a token. */
static void add_secrets(struct strings *secrets, const struct plan *plan,
                        const struct strings *names)
{
    strings_each (name, names) {
        const char *value = getenv(name);
        if (value && mask_finds(&plan->secrets, value, strlen(value)))
            secrets_add(secrets, value);
    }
}

static int keep(const struct build *build, const struct workspace *workspace, int64_t disk,
                struct strings *notes, struct error *err)
{
    const struct site *site = build->site;
    auto_strings struct strings dropped = {0};
    auto_strings struct strings leaks = {0};
    auto_strings struct strings secrets = {0};
    if (build->trusted) {
        add_secrets(&secrets, site->plan, &site->plan->settings.setup.env);
        add_secrets(&secrets, site->plan, &site->plan->project.settings.grants.env_allow);
    }
    if (layer_harvest(build->layer, workspace,
                      build->snapshot ? &build->snapshot->tree : &site->tree, &dropped, err) < 0 ||
        layer_scrub(site->reading.inspector, build->layer, &secrets, disk ? disk : INT64_MAX,
                    &leaks, err) < 0)
        return -1;
    for (size_t i = 0; i < dropped.count; i++)
        replace_text(&dropped.items[i], mask_text(&site->plan->secrets, dropped.items[i]));
    for (size_t i = 0; i < leaks.count; i++)
        replace_text(&leaks.items[i], mask_text(&site->plan->secrets, leaks.items[i]));
    /* A patch's own files would be among them. */
    if (!build->for_patch)
        note_paths(notes, &dropped, "what the set-up wrote is left out unless git ignores it");
    note_paths(notes, &leaks, "what the set-up wrote is left out if it holds a secret");
    return 0;
}

int setup_build(struct build *build, struct strings *notes, struct error *err)
{
    struct site *site = build->site;
    const struct setup *setup = &site->plan->settings.setup;
    auto_free char *brief = text_headline(setup->command, BRIEF_COMMAND);
    record_say(site->record, "skep: setting up %s: %s",
               build->trusted ? "a shared layer" : "a layer for this run alone", brief);
    strings_each (name, build->trusted ? &setup->env : &(struct strings){0}) {
        const char *value = getenv(name);
        if (!value || !*value)
            record_note(site->record, "%s is not set, so the set-up lacks it", name);
    }
    auto_workspace struct workspace workspace = WORKSPACE_NONE;
    auto_stage struct stage stage = {
        .name = build->for_patch ? "setup_patch" : "setup",
        .log = build->for_patch ? EVIDENCE_PATCH_SETUP : EVIDENCE_SETUP,
        .describe = describe_job,
        .context = build,
        .offline = build->network ? NULL : "a set-up that a patch changed waits for approval",
        .sets_up = true,
        .make_workspace = make_workspace};
    if (install(build, &stage, &workspace, err) == 0 &&
        keep(build, &workspace, stage.end.disk_limit, notes, err) == 0)
        return 0;
    layer_discard(build->layer);
    return error_context(err, "the set-up failed: %s", brief);
}
