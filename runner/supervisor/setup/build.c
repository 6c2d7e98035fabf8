/* Running the set-up command in a sandbox of its own, and keeping what it leaves. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/mask.h"
#include "common/path.h"
#include "common/places.h"
#include "runner/supervisor/evidence.h"
#include "runner/supervisor/setup/setup.h"
#include "runner/supervisor/stage.h"
#include "runner/workspace/job/layer.h"

/* In the layer's folder, so that what it makes can be moved there on any filesystem. */
static int make_workspace(void *context, struct workspace *workspace, struct error *err)
{
    const struct build *build = context;
    const struct run *run = build->run;
    auto_free char *folder = path_join(build->layer, "workspace");
    tree_remove(AT_FDCWD, folder);
    if (layer_begin(build->layer, build->seed, &run->snapshot.owner, err) < 0)
        return -1;
    if (!build->snapshot)
        return stage_show_tree(run, folder, workspace, err);
    if (workspace_create(workspace, build->snapshot, folder, run->overlay, err) < 0)
        return -1;
    return build->bumped
               ? workspace_show_files(workspace, run->tree_objects, &run->tree, build->bumped, err)
               : 0;
}

static int64_t time_limit(const struct setup *setup)
{
    return setup->timeout_ms ? setup->timeout_ms : SETUP_TIMEOUT_DEFAULT_MS;
}

void setup_describe(const struct project *project, const char *command, bool network,
                    struct job *job)
{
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
    job->timeout_ms = time_limit(&project->setup);
}

static void describe_job(void *context, struct job *job)
{
    const struct build *build = context;
    const struct project *project = &build->run->plan->project;
    auto_free char *home = path_join(build->layer, LAYER_HOME);
    setup_describe(project, project->setup.command, build->network, job);
    if (build->trusted)
        strings_merge(&job->grants.env_allow, &project->setup.env);
    /* With no network no retry can succeed, and npm alone would wait 70 s before it gave up. */
    if (!build->network)
        strings_split(&job->environment,
                      "npm_config_fetch_retries=0 PIP_RETRIES=0 CARGO_NET_RETRY=0", ' ');
    job_attach(job, home, JOB_HOME)->writable = true;
}

int setup_failure(struct run *run, const struct stage *stage, const cJSON *report,
                  struct error *err)
{
    if (run->cancelled)
        return error_set(err, "it was cancelled");
    if (!json_flag(report, "timed_out") || report_excess(report))
        return stage_failure(stage, report, err);
    run_add_denial(run, "limit", "setup_timeout", 1, "project setup --setup-timeout SECONDS");
    return error_set(err, "it ran past its time limit of %g s",
                     (double)time_limit(&run->plan->project.setup) / 1000);
}

static int judge(struct build *build, const struct stage *stage, const cJSON *report,
                 struct error *err)
{
    const struct setup *setup = &build->run->plan->project.setup;
    json_each (denial, json_get(report, "denials"))
        build->denied |= text_is(json_text(denial, "kind", NULL), "network");
    if (setup_failure(build->run, stage, report, err) == 0)
        return 0;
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

static int keep(const struct build *build, const struct workspace *workspace, const cJSON *report,
                struct strings *notes, struct error *err)
{
    const struct run *run = build->run;
    auto_strings struct strings dropped = {0};
    auto_strings struct strings leaks = {0};
    auto_strings struct strings secrets = {0};
    if (build->trusted) {
        add_secrets(&secrets, run->plan, &run->plan->project.setup.env);
        add_secrets(&secrets, run->plan, &run->plan->project.grants.env_allow);
    }
    int64_t disk = json_integer(json_get(json_get(report, "limits"), "disk"), "limit", 0);
    if (layer_harvest(build->layer, workspace,
                      build->snapshot ? &build->snapshot->tree : &run->tree, &dropped, err) < 0 ||
        layer_scrub(run->inspector, build->layer, &secrets, disk ? disk : INT64_MAX, &leaks, err) <
            0)
        return -1;
    for (size_t i = 0; i < dropped.count; i++)
        replace_text(&dropped.items[i], mask_text(&run->plan->secrets, dropped.items[i]));
    for (size_t i = 0; i < leaks.count; i++)
        replace_text(&leaks.items[i], mask_text(&run->plan->secrets, leaks.items[i]));
    /* A patch's own files would be among them. */
    if (!build->for_patch)
        note_paths(notes, &dropped, "what the set-up wrote is left out unless git ignores it");
    note_paths(notes, &leaks, "what the set-up wrote is left out if it holds a secret");
    return 0;
}

int setup_build(struct build *build, struct strings *notes, struct error *err)
{
    struct run *run = build->run;
    const struct setup *setup = &run->plan->project.setup;
    auto_free char *brief = text_headline(setup->command, 120);
    run_say(run, "skep: setting up %s: %s",
            build->trusted ? "a shared layer" : "a layer for this run alone", brief);
    strings_each (name, build->trusted ? &setup->env : &(struct strings){0}) {
        const char *value = getenv(name);
        if (!value || !*value)
            run_note(run, "%s is not set, so the set-up lacks it", name);
    }
    cleanup(workspace_destroy) struct workspace workspace = WORKSPACE_NONE;
    cleanup(stage_free) struct stage stage = {
        .name = build->for_patch ? "setup_patch" : "setup",
        .log = build->for_patch ? EVIDENCE_PATCH_SETUP : EVIDENCE_SETUP,
        .describe = describe_job,
        .context = build,
        .offline = build->network ? NULL : "a set-up that a patch changed waits for approval",
        .sets_up = true,
        .make_workspace = make_workspace};
    auto_json cJSON *report = stage_run(run, &stage, &workspace, err);
    if (judge(build, &stage, report, err) == 0 && keep(build, &workspace, report, notes, err) == 0)
        return 0;
    layer_discard(build->layer);
    return error_context(err, "the set-up failed: %s", brief);
}
