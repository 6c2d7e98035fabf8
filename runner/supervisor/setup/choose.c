/* Which layer a tree gets. A layer fits a tree that has its key, and is the same in all that its
 * command observed. */
#include "common/mask.h"
#include "runner/supervisor/setup/parts.h"

static bool has_setup(const struct site *site)
{
    return site->plan->settings.setup.command && caste_runs_project(site->plan->caste);
}

static bool give_up(struct site *site, struct error *err)
{
    if (err->cause)
        site_fail(site, REASON_SETUP_FAILED, err);
    return false;
}

static void say_why(const struct site *site, const struct candidate *unfit)
{
    if (!unfit->fit.path)
        return;
    auto_free char *masked = mask_text(&site->plan->secrets, unfit->fit.path);
    auto_free char *path = text_headline(masked, 200);
    record_say(site->record, "skep: the set-up depends on %s, which differs", path);
}

static void denials_free(struct denials *denials)
{
    offline_restore_denials(denials, &(struct denials){0});
}

/* For a commit that has a shared layer's key, but differs in what the command read. Its code gets
 * that layer's caches or else the network, never both: the caches may hold private packages. */
static int build_for_commit(struct site *site, const struct key *key, const struct candidate *seed,
                            struct candidate *made, struct error *err)
{
    struct build build = {site, key, seed, &site->snapshot, .cache_only = true};
    cleanup(denials_free) struct denials earlier = {0};
    offline_restore_denials(&earlier, &site->record->denials);
    say_why(site, seed);
    build.network = !site->plan->settings.setup.network.count;
    if (cached_build(&build, made, err) == 0)
        return 0;
    if (build.network || !(build.denied || build.missed) || site->cancellation.seen)
        return -1;
    error_clear(err);
    offline_restore_denials(&site->record->denials, &earlier);
    build = (struct build){site, key, .snapshot = &site->snapshot, .network = true};
    return cached_build(&build, made, err);
}

/* Gives 1 if the trusted ref's layer fits the commit. If that cannot be built, the commit may be
 * the very one that mends it. */
static int try_trusted(struct site *site, struct trusted *trusted, struct candidate *shared,
                       struct error *err)
{
    cleanup(denials_free) struct denials earlier = {0};
    offline_restore_denials(&earlier, &site->record->denials);
    int fits = trusted_layer(site, trusted, false, &site->snapshot.tree, shared, err);
    if (fits >= 0 || git_oid_equal(&trusted->snapshot.tree, &site->snapshot.tree) ||
        inspector_failed(err) || site_is_cancelled(site))
        return fits;
    record_note(site->record, "the set-up is not shared, as on the trusted ref %s", err->cause);
    error_clear(err);
    offline_restore_denials(&site->record->denials, &earlier);
    candidate_free(shared);
    return 0;
}

static int choose_for_base(struct site *site, const struct key *key, struct candidate *chosen,
                           struct error *err)
{
    const git_oid *tree = &site->snapshot.tree;
    auto_candidate struct candidate shared = CANDIDATE_NONE;
    cleanup(trusted_free) struct trusted trusted = trusted_none(site);
    int fits = cached_find_shared(site, key, &site->snapshot, tree, &shared, err);
    int same = fits ? 0 : trusted_find(site, key, false, &trusted, err);
    if (fits < 0 || same < 0)
        return -1;
    /* Once a commit is trusted, the layer that it made before no longer serves. */
    bool is_trusted = same && git_oid_equal(&trusted.snapshot.tree, tree);
    int own = fits || is_trusted ? 0 : cached_find_commit(site, key, chosen, err);
    if (own || (same && (fits = try_trusted(site, &trusted, &shared, err)) < 0))
        return own > 0 ? 0 : -1;
    if (fits) {
        candidate_move(&shared, chosen);
        return 0;
    }
    if (shared.layer.folder)
        return build_for_commit(site, key, &shared, chosen, err);
    struct build build = {site, key, .snapshot = &site->snapshot, .network = true};
    return setup_build_private(&build, chosen, err);
}

bool setup_for_base(struct site *site)
{
    auto_error struct error err = {0};
    cleanup(key_free) struct key key = {0};
    auto_candidate struct candidate chosen = CANDIDATE_NONE;
    if (!has_setup(site))
        return true;
    if (setup_key(site, &site->snapshot.tree, &key, &err) < 0 ||
        choose_for_base(site, &key, &chosen, &err) < 0)
        return give_up(site, &err);
    candidate_use(&chosen, site, LAYER_FOR_BASE);
    return true;
}

/* Gives 1 if the site's layer fits its tree. Otherwise `current` is that layer, as a seed. */
static int keep_layer(struct site *site, const struct key *key, struct candidate *current,
                      struct error *err)
{
    if (!site->layer.folder)
        return 0;
    site_layer_copy(&site->layer, &current->layer);
    int fits = candidate_compare(current, site, &site->tree, NULL, err);
    if (fits <= 0 || !text_is(site->layer.terms.hex, key->terms.hex))
        return fits < 0 ? -1 : 0;
    site_layer_copy(&current->layer, &site->layer);
    return 1;
}

/* A patch may bring the tree to where the trusted ref is, or once was. */
static int use_shared(struct site *site, const struct key *key, bool new_key, struct error *err)
{
    auto_candidate struct candidate shared = CANDIDATE_NONE;
    cleanup(trusted_free) struct trusted trusted = trusted_none(site);
    int fits = cached_find_shared(site, key, &site->snapshot, &site->tree, &shared, err);
    if (!fits && new_key && (fits = trusted_find(site, key, true, &trusted, err)) > 0)
        fits = trusted_layer(site, &trusted, true, &site->tree, &shared, err);
    if (fits > 0)
        candidate_use(&shared, site, LAYER_FOR_PATCH);
    return fits;
}

bool setup_for_tree(struct site *site, const struct strings *replay)
{
    auto_error struct error err = {0};
    auto_strings struct strings inputs = {0};
    cleanup(key_free) struct key base = {0};
    cleanup(key_free) struct key key = {0};
    auto_candidate struct candidate current = CANDIDATE_NONE;
    if (!has_setup(site) || site_layer_fits(site))
        return true;
    if (!site->layer.folder && !site_has_change(site))
        return setup_for_base(site);
    if (setup_key(site, &site->snapshot.tree, &base, &err) < 0 ||
        setup_key(site, &site->tree, &key, &err) < 0)
        return give_up(site, &err);
    key_list_differences(&base, &key, &inputs);
    /* An approval skips the base's set-up, whose caches hold what only its token could fetch. */
    if (!site->layer.folder && (!inputs.count || setup_is_approved(site)) && !setup_for_base(site))
        return false;
    int fits = keep_layer(site, &key, &current, &err);
    if (!fits && !site_has_change(site))
        return setup_for_base(site);
    if (fits || (fits = use_shared(site, &key, inputs.count, &err)))
        return fits > 0 || give_up(site, &err);
    say_why(site, &current);
    struct build build = {site, &key, &current, .for_patch = true};
    return setup_build_for_patch(&build, &inputs, replay, &err) || give_up(site, &err);
}

void setup_share(const struct site *from, struct site *to)
{
    site_layer_copy(&from->layer, &to->layer);
}
