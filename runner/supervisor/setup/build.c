/* Running the set-up command in a sandbox of its own, and keeping what it leaves. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/id.h"
#include "common/mask.h"
#include "common/path.h"
#include "common/places.h"
#include "policy/credential_rules.h"
#include "runner/supervisor/setup/parts.h"
#include "runner/workspace/job/layer.h"
#include "sandbox/job/credentials.h"

/* A build that is under way. It borrows its pointers. */
struct building {
    struct build *build;
    const char *layer;
    int64_t began;
};

static const char *seed_of(const struct build *build)
{
    return build->seed ? build->seed->layer.folder : NULL;
}

static const git_oid *tree_of(const struct build *build)
{
    return build->snapshot ? &build->snapshot->tree : &build->site->tree;
}

/* In the layer's folder, so that what it makes can be moved there on any filesystem. */
static int make_workspace(void *context, struct workspace *workspace, struct error *err)
{
    const struct building *building = context;
    const struct build *build = building->build;
    const struct site *site = build->site;
    const struct identity *owner = &site->snapshot.owner;
    auto_free char *folder = path_join(building->layer, "workspace");
    tree_remove(AT_FDCWD, folder);
    if (layer_begin(building->layer, owner, err) < 0 ||
        (seed_of(build) &&
         layer_seed(building->layer, seed_of(build), build->seed->fit.until, owner, err) < 0))
        return -1;
    /* As in a clone of what lands, `git archive HEAD` must give the patch. */
    if (!build->snapshot)
        return stage_show_tree(site, folder, workspace, err) < 0
                   ? -1
                   : workspace_commit_tree(workspace, &site->tree, err);
    if (workspace_create(workspace, build->snapshot, folder, site->workspace_kind, err) < 0)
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
    strings_add_all(&job->grants.env, &project->grants.env);
    job->grants.allow_nested |= project->grants.allow_nested;
    if (network) {
        strings_add_all(&job->grants.network, &project->setup.network);
        strings_add_all(&job->grants.resolve, &project->grants.resolve);
        /* A stranger's install script may fetch with a token, but not publish with it. */
        credentials_add_for_reading(&project->grants.credentials, &job->grants.credentials);
        /* `npm ci` would POST for an audit that nobody reads, and be denied. */
        if (job->grants.credentials.count)
            strings_add(&job->environment, "npm_config_audit=false");
    } else {
        credentials_add_placeholders(&project->grants.credentials, &job->environment);
    }
    job->timeout_ms = plan->settings.setup.timeout_ms;
}

static void describe_job(void *context, struct job *job)
{
    struct building *building = context;
    const struct build *build = building->build;
    const struct plan *plan = build->site->plan;
    auto_free char *home = path_join(building->layer, LAYER_HOME);
    setup_describe(plan, plan->settings.setup.command, build->network, job);
    if (build->trusted)
        strings_merge(&job->grants.env_allow, &plan->settings.setup.env);
    if (!build->network)
        offline_describe(build, home, job);
    job_attach(job, home, JOB_HOME)->writable = true;
    job->trace = path_join(building->layer, LAYER_TRACE);
    building->began = clock_file_ns();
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
    const struct settings *settings = &build->site->plan->settings;
    const struct setup *setup = &settings->setup;
    int status = setup_run(build->site, stage, workspace, err);
    build->denied = stage->end.denied_host;
    /* Under --strict, having done without would fail the run. */
    if (status == 0 && build->denied && !build->network && settings->grants.strict)
        return error_set(err, "it was denied a host");
    if (status == 0)
        return 0;
    build->missed = build->cache_only && stage->end.tail && offline_is_blamed(stage->end.tail);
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

/* What it found in its HOME came of what the seed's command had observed. */
static int finish_trace(const struct building *building, const struct stage *stage,
                        const struct strings *secrets, struct strings *notes, struct error *err)
{
    const char *seed = seed_of(building->build);
    bool complete = json_flag(stage->end.report, "traced");
    auto_buffer struct buffer trace = {0};
    if ((complete && layer_read_trace(building->layer, &trace, err) < 0) ||
        (seed && layer_read_trace(seed, &trace, err) < 0))
        return -1;
    if (!complete || trace.length > 2 * TRACE_LIMIT ||
        mask_finds(secrets, buffer_text(&trace), trace.length)) {
        strings_add(notes, "not all that the set-up read could be traced, so it runs again for "
                           "every change");
        buffer_free(&trace);
        trace_add_everything(&trace);
    }
    return layer_write_trace(building->layer, &trace, err);
}

/* Without a workspace, only its HOME is kept. */
static int keep(const struct building *building, const struct stage *stage,
                const struct workspace *workspace, struct candidate *made, struct error *err)
{
    const struct build *build = building->build;
    const struct site *site = build->site;
    const char *layer = building->layer;
    int64_t disk = stage->end.disk_limit ? stage->end.disk_limit : INT64_MAX;
    auto_strings struct strings dropped = {0};
    auto_strings struct strings leaks = {0};
    auto_strings struct strings secrets = {0};
    if (build->trusted) {
        add_secrets(&secrets, site->plan, &site->plan->settings.setup.env);
        add_secrets(&secrets, site->plan, &site->plan->project.settings.grants.env_allow);
    }
    if (finish_trace(building, stage, &secrets, &made->notes, err) < 0 ||
        (workspace && layer_harvest(layer, workspace, tree_of(build), &dropped, err) < 0) ||
        layer_scrub(site->reading.inspector, layer, &secrets, disk, &leaks, err) < 0 ||
        candidate_save(layer, tree_of(build), building->began, err) < 0)
        return -1;
    for (size_t i = 0; i < dropped.count; i++)
        replace_text(&dropped.items[i], mask_text(&site->plan->secrets, dropped.items[i]));
    for (size_t i = 0; i < leaks.count; i++)
        replace_text(&leaks.items[i], mask_text(&site->plan->secrets, leaks.items[i]));
    /* No worker comes after a patch's. */
    if (!build->for_patch)
        note_paths(&made->notes, &dropped,
                   "for a worker, what the set-up wrote is left out unless git ignores it");
    note_paths(&made->notes, &leaks, "what the set-up wrote is left out if it holds a secret");
    made->built = true;
    made->network = build->network;
    return candidate_open(made, layer, build->key, err);
}

static void announce(const struct build *build, const char *brief)
{
    struct site *site = build->site;
    record_say(site->record, "skep: setting up %s: %s",
               build->trusted ? "a shared layer" : "a private layer", brief);
    strings_each (name, build->trusted ? &site->plan->settings.setup.env : &(struct strings){0}) {
        const char *value = getenv(name);
        if (!value || !*value)
            record_note(site->record, "%s is not set, so the set-up lacks it", name);
    }
}

int setup_build(struct build *build, const char *folder, struct candidate *made, struct error *err)
{
    auto_free char *brief = record_brief_command(build->site->plan->settings.setup.command);
    struct building building = {build, folder, 0};
    auto_workspace struct workspace workspace = WORKSPACE_NONE;
    auto_stage struct stage stage = {
        .name = build->for_patch ? "setup_patch" : "setup",
        .log = build->for_patch ? EVIDENCE_PATCH_SETUP : EVIDENCE_SETUP,
        .describe = describe_job,
        .context = &building,
        .offline = build->network     ? NULL
                   : build->for_patch ? "a set-up that a patch changed waits for approval"
                                      : "a set-up that has another layer's caches has no network",
        .sets_up = true,
        .make_workspace = make_workspace};
    announce(build, brief);
    int status = install(build, &stage, &workspace, err);
    if (status == 0 && keep(&building, &stage, &workspace, made, err) == 0)
        return 0;
    auto_error struct error unfit = {0};
    bool seeds = status < 0 && build->bumped && stage.end.report && !build->site->cancellation.seen;
    if (!seeds || keep(&building, &stage, NULL, made, &unfit) < 0)
        layer_discard(folder);
    return error_context(err, "the set-up failed: %s", brief);
}

int setup_build_private(struct build *build, struct candidate *made, struct error *err)
{
    auto_free char *id = id_new();
    auto_free char *folder = format("%s/layer-%s", build->site->work, id);
    return setup_build(build, folder, made, err);
}
