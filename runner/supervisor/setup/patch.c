/* A layer for a patch that no other fits, and on what terms it gets the network. */
#include "policy/dependencies.h"
#include "runner/record/outcome.h"
#include "runner/record/shapes.h"
#include "runner/supervisor/setup/parts.h"

/* What a run that resumes this one starts with. Its denials are those from before the set-up was
 * tried. The caller frees it. */
static struct held_setup *hold_back(const struct build *build, const struct strings *inputs,
                                    const struct strings *replay)
{
    const struct site *site = build->site;
    const struct setup *setup = &site->plan->settings.setup;
    const struct held_setup held = {
        .command = setup->command,
        .summary = outcome_standing(site->record) ? outcome_standing(site->record)->summary : NULL,
        .network = setup->network,
        .changed = *inputs,
        .replay = *replay,
        .denials = site->record->denials};
    return shape_copy_new(&held_setup_shape, &held);
}

static void held_setup_free(struct held_setup **held)
{
    shape_free(&held_setup_shape, held);
}

/* Takes over `held`. It replaces all that the worker asked for. `read` may be NULL. */
static void ask_for_network(struct site *site, struct held_setup *held, const char *read)
{
    struct record *record = site->record;
    struct pending *question = &record->live.question;
    /* The question shows the refusal. As a denial too, it would fail the run unasked. */
    if (site->plan->settings.grants.strict)
        offline_restore_denials(&record->denials, &held->denials);
    if (read)
        strings_add_once(&held->changed, read);
    shape_clear(&pending_shape, question);
    question->setup = held;
    question->action = copy_text("setup.network");
    question->reason =
        format("the patch changes %s beyond dependency versions, so its set-up "
               "needs approval for the network",
               held->changed.count == 1 ? held->changed.items[0] : "the set-up's files");
    outcome_find(record, REASON_SETUP_NEEDS_NETWORK, "%s", question->reason);
}

/* The approval was for the command and hosts that it showed, and the project may have changed. */
bool setup_is_approved(const struct site *site)
{
    const struct setup *setup = &site->plan->settings.setup;
    const struct held_setup *held = source_held_setup(&site->plan->request->source);
    strings_each (host, &setup->network) {
        if (!held || !strings_has(&held->network, host))
            return false;
    }
    return held && text_is(held->command, setup->command);
}

/* A stranger's commit may have had the shared caches for its own layer, which hold what a token
 * fetched. Its code must not have them and a network at once. */
static const struct candidate *seed_for_network(const struct build *build)
{
    return build->seed->layer.shared ? build->seed : NULL;
}

/* New versions are fetched without the rest of the patch, since an install script may start any
 * file of it. Gives 0 if the set-up reads that rest: `made` is then a seed, which has the versions.
 * It may well have failed, on the old source. */
static int fetch_versions(struct build build, const struct strings *inputs, struct candidate *made,
                          struct error *err)
{
    struct site *site = build.site;
    auto_error struct error failure = {0};
    build.snapshot = &site->snapshot;
    build.bumped = inputs;
    build.network = true;
    build.seed = seed_for_network(&build);
    int status = setup_build_private(&build, made, &failure);
    int fits = made->layer.folder ? candidate_compare(made, site, &site->tree, inputs, err) : 1;
    if (fits <= 0 || status == 0)
        return fits;
    *err = failure;
    failure = (struct error){0};
    return -1;
}

static bool changes_manifest(const struct strings *inputs)
{
    strings_each (path, inputs) {
        if (dependencies_depend_on(path))
            return true;
    }
    return false;
}

static int build_offline(struct build *build, const struct strings *inputs, struct candidate *made,
                         struct error *err)
{
    build->cache_only = true;
    if (setup_build_private(build, made, err) == 0)
        return 0;
    if (build->denied || build->site->cancellation.seen ||
        !(build->missed || changes_manifest(inputs)))
        return -1;
    /* Only a denial shows that the network would help. */
    error_clear(err);
    build->cache_only = false;
    return setup_build_private(build, made, err);
}

bool setup_build_for_patch(struct build *build, const struct strings *inputs,
                           const struct strings *replay, struct error *err)
{
    struct site *site = build->site;
    auto_candidate struct candidate made = CANDIDATE_NONE;
    auto_candidate struct candidate versions = CANDIDATE_NONE;
    cleanup(held_setup_free) struct held_setup *held = hold_back(build, inputs, replay);
    build->network = setup_is_approved(site) || plan_audits_alone(site->plan) ||
                     !site->plan->settings.setup.network.count;
    int only_bumps = build->network || !inputs->count
                         ? 0
                         : trees_only_bump_versions(site_objects(site), &site->snapshot.tree,
                                                    &site->tree, inputs, err);
    int fits = only_bumps > 0 ? fetch_versions(*build, inputs, &versions, err) : only_bumps;
    if (fits > 0)
        candidate_use(&versions, site, LAYER_FOR_PATCH);
    if (fits)
        return fits > 0;
    if (only_bumps)
        candidate_record(&versions, site, LAYER_FOR_PATCH);
    struct build own = *build;
    own.seed = only_bumps ? &versions : build->seed;
    if (own.network && !setup_is_approved(site) && site->plan->settings.setup.network.count)
        own.seed = seed_for_network(&own);
    bool may_ask = !own.network && outcome_so_far(site->record) == STATE_COMPLETED;
    if ((own.network ? setup_build_private(&own, &made, err)
                     : build_offline(&own, inputs, &made, err)) == 0) {
        candidate_use(&made, site, LAYER_FOR_PATCH);
        return true;
    }
    if (may_ask && own.denied && !site->cancellation.seen) {
        error_clear(err);
        ask_for_network(site, take(held), own.seed->fit.path);
    }
    return false;
}
