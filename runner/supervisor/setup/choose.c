/* Which layer a tree gets, and on what terms it is built. Only the trusted ref's own files ever run
 * in the build of a shared layer: a tree with the same key uses that layer, and never builds it. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/path.h"
#include "runner/record/outcome.h"
#include "runner/record/shapes.h"
#include "runner/supervisor/setup/parts.h"
#include "runner/workspace/job/layer.h"
#include "runner/workspace/storage/cache.h"

#define TURN_POLL_MS 50

static void use_layer(struct site *site, const struct build *build, const struct key *key,
                      bool built, const struct strings *notes)
{
    *array_add(&site->record->setup) = (struct layer_use){
        .purpose = build->for_patch ? LAYER_FOR_PATCH : LAYER_FOR_BASE,
        .scope = build->trusted ? LAYER_SHARED : LAYER_PRIVATE,
        .built = built,
        .network = built && build->network && site->plan->settings.setup.network.count,
        .key = copy_text(key->terms.hex)};
    /* Two builds may differ, even with one key. */
    struct stat made = {0};
    auto_free char *files = path_join(build->layer, LAYER_FILES);
    stat(files, &made);
    site_drop_layer(site);
    site->layer.folder = copy_text(build->layer);
    site->layer.identity =
        format("%s %lld.%ld", build->layer, (long long)made.st_ctim.tv_sec, made.st_ctim.tv_nsec);
    site->layer.tree = build->for_patch ? site->tree : site->snapshot.tree;
    strings_each (note, notes)
        record_note(site->record, "%s", note);
}

/* Gives 1 if the trusted ref has the wanted key. Fills in its own, and the snapshot's commit. */
static int find_trusted(const struct build *build, const struct key *wanted, struct key *key,
                        struct snapshot *snapshot, struct error *err)
{
    struct site *site = build->site;
    const struct repository *repository = &site->plan->repository;
    const char *named = site->plan->settings.setup.trusted_ref;
    auto_free char *name = named ? copy_text(named) : repository_default_branch(repository);
    auto_free char *ref = name ? repository_trusted_ref(repository, name) : NULL;
    if (!ref || repository_resolve(repository, ref, &snapshot->commit, &snapshot->tree, err) < 0 ||
        setup_key(site, &snapshot->tree, key, err) < 0) {
        if (inspector_failed(err) || err->number == ECANCELED)
            return -1;
        error_clear(err);
        record_note(
            site->record,
            "the set-up is not shared, as the repository lacks %s%s; fetch it, or name one: "
            "project setup --trusted-ref REF",
            name ? "the trusted ref " : "a clear default branch", name ? name : "");
        return 0;
    }
    bool same = text_is(key->terms.hex, wanted->terms.hex);
    if (!same && !build->for_patch)
        record_note(site->record, "the set-up is not shared, as its files differ from those of %s",
                    ref);
    return same;
}

static int await_turn(struct site *site, int entry, struct error *err)
{
    for (bool told = false; !site_is_cancelled(site); told = true) {
        int turn = cache_take_turn(entry, false);
        if (turn >= 0 || errno != EWOULDBLOCK)
            return turn >= 0 ? turn : error_errno(err, "cannot lock the set-up layer");
        if (!told)
            record_say(site->record, "skep: waiting for another run's set-up");
        poll(NULL, 0, TURN_POLL_MS);
    }
    return error_set(err, "the run was cancelled");
}

/* Gives 1 if this run built it, and 0 if another did meanwhile. */
static int build_shared(struct build *build, int entry, struct strings *notes, struct error *err)
{
    struct site *site = build->site;
    auto_close int turn = await_turn(site, entry, err);
    if (turn < 0 || cache_use(entry, notes))
        return turn < 0 ? -1 : 0;
    if (setup_build(build, notes, err) < 0)
        return -1;
    /* A layer outlives a power cut, so it is whole on disk before it is marked as ready. */
    if (syncfs(entry) < 0)
        return error_errno(err, "cannot write %s", build->layer);
    auto_free char *lines = strings_join(notes, "\n");
    return cache_finish(site->state, entry, 0, lines, err) < 0 ? -1 : 1;
}

/* An entry of the cache, held so that nothing evicts it. */
struct held {
    char *folder;
    int entry;
    bool ready;
    struct strings notes;
};

static void held_free(struct held *held)
{
    free_at(&held->folder);
    close_at(&held->entry);
    strings_free(&held->notes);
}

/* A folder that stays empty goes with the next eviction. */
static int hold_variant(struct held *held, const struct site *site, const struct key *key,
                        const char *lacking, struct error *err)
{
    auto_free char *name = format("%s %s %s", key->terms.hex, key->ignores.hex, lacking);
    held_free(held);
    held->folder =
        format("%s/" CACHE_LAYERS "/%.32s", site->state, digest_bytes(name, strlen(name)).hex);
    if ((held->entry = cache_hold(held->folder, err)) < 0)
        return -1;
    held->ready = cache_use(held->entry, &held->notes);
    return 0;
}

/* A layer that was built with every token serves any run. One that was not may lack packages, so it
 * serves only runs that lack the same. Nor may one outlast its snapshot's lack of a submodule or of
 * LFS content. */
static int hold_layer(struct held *held, const struct site *site, const struct key *key,
                      const struct snapshot *snapshot, struct error *err)
{
    auto_free char *content = strings_join(&snapshot->notes, "\n");
    auto_buffer struct buffer lacking = {0};
    buffer_add_text(&lacking, content);
    strings_each (name, &site->plan->settings.setup.env) {
        const char *value = getenv(name);
        if (!value || !*value)
            buffer_format(&lacking, "\n%s", name);
    }
    if (hold_variant(held, site, key, content, err) < 0)
        return -1;
    return held->ready || lacking.length == strlen(content)
               ? 0
               : hold_variant(held, site, key, lacking.data, err);
}

/* Gives 0 if no shared layer has the key, and the trusted ref would not give one. */
static int use_shared(struct build build, const struct key *key, struct error *err)
{
    struct site *site = build.site;
    cleanup(held_free) struct held held = {.entry = -1};
    cleanup(key_free) struct key trusted = {0};
    cleanup(snapshot_release) struct snapshot snapshot = {.repository = &site->plan->repository,
                                                          .inspector = site->reading.inspector,
                                                          .owner = site->snapshot.owner,
                                                          .lock = -1};
    if (hold_layer(&held, site, key, &site->snapshot, err) < 0)
        return -1;
    int found = held.ready ? 1 : find_trusted(&build, key, &trusted, &snapshot, err);
    if (found <= 0)
        return found;
    strings_add_all(&snapshot.hidden, &site->plan->hidden);
    if (!held.ready && (snapshot_acquire(&snapshot, site->state, err) < 0 ||
                        hold_layer(&held, site, &trusted, &snapshot, err) < 0))
        return -1;
    build.snapshot = &snapshot;
    build.layer = held.folder;
    build.trusted = build.network = true;
    int built = held.ready ? 0 : build_shared(&build, held.entry, &held.notes, err);
    if (built < 0)
        return -1;
    use_layer(site, &build, key, built, &held.notes);
    site->layer.lock = take_fd(&held.entry);
    return 1;
}

static int build_private(struct build *build, const struct key *key, struct error *err)
{
    auto_strings struct strings notes = {0};
    auto_free char *folder = format("%s/layer-%.12s", build->site->work, key->terms.hex);
    build->layer = folder;
    int status = setup_build(build, &notes, err);
    if (status == 0)
        use_layer(build->site, build, key, true, &notes);
    build->layer = NULL;
    return status;
}

static bool give_up(struct site *site, struct error *err)
{
    site_fail(site, REASON_SETUP_FAILED, err);
    return false;
}

static bool has_setup(const struct site *site)
{
    return site->plan->settings.setup.command && caste_runs_project(site->plan->caste);
}

bool setup_for_base(struct site *site)
{
    auto_error struct error err = {0};
    cleanup(key_free) struct key key = {0};
    if (!has_setup(site))
        return true;
    if (setup_key(site, &site->snapshot.tree, &key, &err) < 0)
        return give_up(site, &err);
    struct build build = {site, .snapshot = &site->snapshot, .network = true};
    int shared = use_shared(build, &key, &err);
    return shared > 0 || (shared == 0 && build_private(&build, &key, &err) == 0) ||
           give_up(site, &err);
}

/* What a run that resumes this one starts with. Its denials are those from before the set-up was
 * tried. The caller frees it. */
static struct held_setup *hold_back(const struct site *site, const struct strings *inputs,
                                    const struct strings *replay)
{
    const struct setup *setup = &site->plan->settings.setup;
    const struct held_setup held = {.command = setup->command,
                                    .summary = outcome_standing(site->record)->summary,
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

/* Takes over `held`. It replaces all that the worker asked for. */
static bool ask_for_network(struct record *record, struct held_setup *held)
{
    struct pending *question = &record->live.question;
    shape_clear(&pending_shape, question);
    question->setup = held;
    question->action = copy_text("setup.network");
    question->reason =
        format("the patch changes %s beyond dependency versions, so its set-up "
               "needs approval for the network",
               held->changed.count == 1 ? held->changed.items[0] : "the set-up's files");
    outcome_find(record, REASON_SETUP_NEEDS_NETWORK, "%s", question->reason);
    return false;
}

/* The approval was for the command and hosts that it showed, and the project may have changed. */
static bool is_approved(const struct site *site)
{
    const struct setup *setup = &site->plan->settings.setup;
    const struct held_setup *held = source_held_setup(&site->plan->request->source);
    strings_each (host, &setup->network) {
        if (!held || !strings_has(&held->network, host))
            return false;
    }
    return held && text_is(held->command, setup->command);
}

static bool build_for_patch(struct build *build, const struct key *key,
                            const struct strings *inputs, const struct strings *replay)
{
    struct site *site = build->site;
    auto_error struct error err = {0};
    cleanup(held_setup_free) struct held_setup *held = hold_back(site, inputs, replay);
    /* An approval skips the base's set-up, whose caches hold what only its token could fetch. */
    if (is_approved(site) && !site->layer.folder && !setup_for_base(site))
        return false;
    build->seed = site->layer.folder;
    build->network = is_approved(site) || plan_audits_alone(site->plan) ||
                     !site->plan->settings.setup.network.count;
    int only_bumps = build->network
                         ? 0
                         : trees_only_bump_versions(site_objects(site), &site->snapshot.tree,
                                                    &site->tree, inputs, &err);
    if (only_bumps < 0)
        return give_up(site, &err);
    /* The rest of the patch stays out: an install script may start any file of it. */
    if (only_bumps) {
        build->snapshot = &site->snapshot;
        build->bumped = inputs;
        build->network = true;
    }
    bool may_ask = !build->network && outcome_so_far(site->record) == STATE_COMPLETED;
    /* Under --strict, merely trying without a network would fail the run. */
    if (may_ask && site->plan->settings.grants.strict)
        return ask_for_network(site->record, take(held));
    if (build_private(build, key, &err) == 0)
        return true;
    return may_ask && build->denied && !site->cancellation.seen
               ? ask_for_network(site->record, take(held))
               : give_up(site, &err);
}

static void add_differing(struct strings *paths, const struct key *one, const struct key *other)
{
    strings_each (entry, &one->entries) {
        if (!strings_has_sorted(&other->entries, entry))
            strings_add_once(paths, strchr(entry, ' ') + 1);
    }
}

bool setup_for_tree(struct site *site, const struct strings *replay)
{
    auto_error struct error err = {0};
    auto_strings struct strings inputs = {0};
    cleanup(key_free) struct key base = {0};
    cleanup(key_free) struct key key = {0};
    if (!has_setup(site) || (site->layer.folder && git_oid_equal(&site->layer.tree, &site->tree)))
        return true;
    if (setup_key(site, &site->snapshot.tree, &base, &err) < 0 ||
        setup_key(site, &site->tree, &key, &err) < 0)
        return give_up(site, &err);
    add_differing(&inputs, &base, &key);
    add_differing(&inputs, &key, &base);
    strings_sort(&inputs);
    if (!inputs.count)
        return (site->layer.folder && git_oid_equal(&site->layer.tree, &site->snapshot.tree)) ||
               setup_for_base(site);
    struct build build = {site, .for_patch = true};
    int shared = use_shared(build, &key, &err);
    return shared < 0 ? give_up(site, &err)
                      : shared > 0 || build_for_patch(&build, &key, &inputs, replay);
}

void setup_share(const struct site *from, struct site *to)
{
    site_drop_layer(to);
    if (!from->layer.folder)
        return;
    to->layer.folder = copy_text(from->layer.folder);
    to->layer.identity = copy_text(from->layer.identity);
    to->layer.tree = from->layer.tree;
}
