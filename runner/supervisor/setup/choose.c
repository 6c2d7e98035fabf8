/* Which layer a tree gets, and on what terms it is built. Only the trusted ref's own files ever run
 * in the build of a shared layer: a tree with the same key uses that layer, and never builds it. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/path.h"
#include "runner/supervisor/setup/setup.h"
#include "runner/workspace/storage/cache.h"

#define TURN_POLL_MS 50

static void use_layer(struct run *run, const struct build *build, const struct key *key, bool built,
                      const struct strings *notes)
{
    cJSON *entry = json_append(json_get(run->record, "setup"), json_object());
    json_set_text(entry, "for", build->for_patch ? "patch" : "base");
    json_set_text(entry, "scope", build->trusted ? "shared" : "private");
    json_set_flag(entry, "built", built);
    json_set_flag(entry, "network",
                  built && build->network && run->plan->project.setup.network.count);
    json_set_text(entry, "key", key->terms.hex);
    replace_text(&run->layer, copy_text(build->layer));
    strings_each (note, notes)
        run_note(run, "%s", note);
}

/* Gives 1 if the trusted ref has the wanted key. Fills in its own, and the snapshot's commit. */
static int find_trusted(const struct build *build, const struct key *wanted, struct key *key,
                        struct snapshot *snapshot, struct error *err)
{
    struct run *run = build->run;
    const struct repository *repository = &run->plan->repository;
    const char *named = run->plan->project.setup.trusted_ref;
    auto_free char *name = named ? copy_text(named) : repository_default_branch(repository);
    auto_free char *ref = name ? repository_trusted_ref(repository, name) : NULL;
    if (!ref || repository_resolve(repository, ref, &snapshot->commit, &snapshot->tree, err) < 0 ||
        setup_key(run, &snapshot->tree, key, err) < 0) {
        if (inspector_failed(err) || err->number == ECANCELED)
            return -1;
        error_clear(err);
        run_note(run,
                 "the set-up is not shared, as the repository lacks %s%s; fetch it, or name one: "
                 "project setup --trusted-ref REF",
                 name ? "the trusted ref " : "a clear default branch", name ? name : "");
        return 0;
    }
    bool same = text_is(key->terms.hex, wanted->terms.hex);
    if (!same && !build->for_patch)
        run_note(run, "the set-up is not shared, as its files differ from those of %s", ref);
    return same;
}

static int await_turn(struct run *run, int entry, struct error *err)
{
    for (bool told = false; !run_notice_cancellation(run); told = true) {
        int turn = cache_take_turn(entry, false);
        if (turn >= 0 || errno != EWOULDBLOCK)
            return turn >= 0 ? turn : error_errno(err, "cannot lock the set-up layer");
        if (!told)
            run_say(run, "skep: waiting for another run's set-up");
        poll(NULL, 0, TURN_POLL_MS);
    }
    return error_set(err, "the run was cancelled");
}

/* Gives 1 if this run built it, and 0 if another did meanwhile. */
static int build_shared(struct build *build, int entry, struct strings *notes, struct error *err)
{
    struct run *run = build->run;
    auto_close int turn = await_turn(run, entry, err);
    if (turn < 0 || cache_use(entry, notes))
        return turn < 0 ? -1 : 0;
    if (setup_build(build, notes, err) < 0)
        return -1;
    /* A layer outlives a power cut, so it is whole on disk before it is marked as ready. */
    if (syncfs(entry) < 0)
        return error_errno(err, "cannot write %s", build->layer);
    auto_free char *lines = strings_join(notes, "\n");
    return cache_finish(run->store->path, entry, 0, lines, err) < 0 ? -1 : 1;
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
static int hold_variant(struct held *held, const struct run *run, const struct key *key,
                        const char *lacking, struct error *err)
{
    auto_free char *name = format("%s %s %s", key->terms.hex, key->ignores.hex, lacking);
    held_free(held);
    held->folder =
        format("%s/" CACHE_LAYERS "/%.32s", run->store->path, digest_bytes(name, strlen(name)).hex);
    if ((held->entry = cache_hold(held->folder, err)) < 0)
        return -1;
    held->ready = cache_use(held->entry, &held->notes);
    return 0;
}

/* A layer that was built with every token serves any run. One that was not may lack packages, so it
 * serves only runs that lack the same. Nor may one outlast its snapshot's lack of a submodule or of
 * LFS content. */
static int hold_layer(struct held *held, const struct run *run, const struct key *key,
                      const struct snapshot *snapshot, struct error *err)
{
    auto_free char *content = strings_join(&snapshot->notes, "\n");
    auto_buffer struct buffer lacking = {0};
    buffer_add_text(&lacking, content);
    strings_each (name, &run->plan->project.setup.env) {
        const char *value = getenv(name);
        if (!value || !*value)
            buffer_format(&lacking, "\n%s", name);
    }
    if (hold_variant(held, run, key, content, err) < 0)
        return -1;
    return held->ready || lacking.length == strlen(content)
               ? 0
               : hold_variant(held, run, key, lacking.data, err);
}

/* Gives 0 if no shared layer has the key, and the trusted ref would not give one. */
static int use_shared(struct build build, const struct key *key, struct error *err)
{
    struct run *run = build.run;
    cleanup(held_free) struct held held = {.entry = -1};
    cleanup(key_free) struct key trusted = {0};
    cleanup(snapshot_release) struct snapshot snapshot = {.repository = &run->plan->repository,
                                                          .inspector = run->inspector,
                                                          .owner = run->snapshot.owner,
                                                          .lock = -1};
    if (hold_layer(&held, run, key, &run->snapshot, err) < 0)
        return -1;
    int found = held.ready ? 1 : find_trusted(&build, key, &trusted, &snapshot, err);
    if (found <= 0)
        return found;
    strings_add_all(&snapshot.hidden, &run->plan->hidden);
    if (!held.ready && (snapshot_acquire(&snapshot, run->store->path, err) < 0 ||
                        hold_layer(&held, run, &trusted, &snapshot, err) < 0))
        return -1;
    build.snapshot = &snapshot;
    build.layer = held.folder;
    build.trusted = build.network = true;
    int built = held.ready ? 0 : build_shared(&build, held.entry, &held.notes, err);
    if (built < 0)
        return -1;
    use_layer(run, &build, key, built, &held.notes);
    close_at(&run->layer_lock);
    run->layer_lock = take_fd(&held.entry);
    return 1;
}

static int build_private(struct build *build, const struct key *key, struct error *err)
{
    auto_strings struct strings notes = {0};
    auto_free char *folder =
        path_join(build->run->work, build->for_patch ? "layer-patch" : "layer");
    build->layer = folder;
    int status = setup_build(build, &notes, err);
    if (status == 0)
        use_layer(build->run, build, key, true, &notes);
    build->layer = NULL;
    return status;
}

static bool give_up(struct run *run, struct error *err)
{
    run->cancelled |= err->number == ECANCELED;
    if (!run->cancelled)
        run_fail(run, "setup_failed", err);
    else if (!text_is(json_text(run->record, "reason", NULL), "cancelled"))
        run_end_cancelled(run);
    return false;
}

static bool has_setup(const struct run *run)
{
    return run->plan->project.setup.command && run->plan->caste->runs_project;
}

bool setup_for_base(struct run *run)
{
    auto_error struct error err = {0};
    cleanup(key_free) struct key key = {0};
    if (!has_setup(run))
        return true;
    if (setup_key(run, &run->snapshot.tree, &key, &err) < 0)
        return give_up(run, &err);
    struct build build = {run, .snapshot = &run->snapshot, .network = true};
    int shared = use_shared(build, &key, &err);
    return shared > 0 || (shared == 0 && build_private(&build, &key, &err) == 0) ||
           give_up(run, &err);
}

/* `denials` are those from before the set-up was tried, which this takes over. */
static bool ask_for_network(struct run *run, const struct strings *inputs, cJSON *denials)
{
    const struct setup *setup = &run->plan->project.setup;
    cJSON *held = run->held_setup = json_object();
    json_set_text(held, "command", setup->command);
    json_set_strings(held, "network", &setup->network);
    json_set_strings(held, "changed", inputs);
    json_set_text(held, "summary", json_text(run->record, "summary", ""));
    json_set_strings(held, "replay", &run->replay);
    json_set(held, "denials", denials);
    auto_free char *why = format("the patch changes %s beyond dependency versions, so its set-up "
                                 "needs approval for the network",
                                 inputs->count == 1 ? inputs->items[0] : "the set-up's files");
    allowance_free(&run->wanted);
    worker_question_free(&run->question);
    run->question.action = copy_text("setup.network");
    run->question.reason = copy_text(why);
    run_end(run, STATE_PENDING_APPROVAL, NULL, "%s", why);
    return false;
}

/* The approval was for the command and hosts that it showed, and the project may have changed. */
static bool is_approved(const struct run *run)
{
    const struct setup *setup = &run->plan->project.setup;
    const cJSON *held = run->request->resumption ? run->request->resumption->setup : NULL;
    auto_strings struct strings hosts = {0};
    json_strings(held, "network", &hosts);
    strings_each (host, &setup->network) {
        if (!strings_has(&hosts, host))
            return false;
    }
    return text_is(json_text(held, "command", NULL), setup->command);
}

static bool build_for_patch(struct build *build, const struct key *key,
                            const struct strings *inputs)
{
    struct run *run = build->run;
    auto_error struct error err = {0};
    auto_json cJSON *denials = json_copy(json_get(run->record, "denials"));
    /* An approval skips the base's set-up, whose caches hold what only its token could fetch. */
    if (is_approved(run) && !run->layer && !setup_for_base(run))
        return false;
    build->seed = run->layer;
    build->network =
        is_approved(run) || audit_made_patch(run) || !run->plan->project.setup.network.count;
    int only_bumps = build->network
                         ? 0
                         : trees_only_bump_versions(change_objects(run), &run->snapshot.tree,
                                                    &run->tree, inputs, &err);
    if (only_bumps < 0)
        return give_up(run, &err);
    /* The rest of the patch stays out: an install script may start any file of it. */
    if (only_bumps) {
        build->snapshot = &run->snapshot;
        build->bumped = inputs;
        build->network = true;
    }
    bool may_ask = !build->network && run->state == STATE_COMPLETED;
    /* Under --strict, merely trying without a network would fail the run. */
    if (may_ask && run->plan->grants.strict)
        return ask_for_network(run, inputs, take(denials));
    if (build_private(build, key, &err) == 0)
        return true;
    return may_ask && build->denied && !run->cancelled ? ask_for_network(run, inputs, take(denials))
                                                       : give_up(run, &err);
}

bool setup_for_patch(struct run *run)
{
    auto_error struct error err = {0};
    auto_strings struct strings inputs = {0};
    cleanup(key_free) struct key base = {0};
    cleanup(key_free) struct key key = {0};
    if (!has_setup(run) || git_oid_equal(&run->tree, &run->snapshot.tree))
        return true;
    if (setup_key(run, &run->snapshot.tree, &base, &err) < 0 ||
        setup_key(run, &run->tree, &key, &err) < 0)
        return give_up(run, &err);
    json_each (path, json_get(run->record, "changed_files")) {
        if (strings_has_sorted(&base.inputs, path->valuestring) ||
            strings_has_sorted(&key.inputs, path->valuestring))
            strings_add(&inputs, path->valuestring);
    }
    if (!inputs.count)
        return run->layer || setup_for_base(run);
    struct build build = {run, .for_patch = true};
    int shared = use_shared(build, &key, &err);
    return shared < 0 ? give_up(run, &err) : shared > 0 || build_for_patch(&build, &key, &inputs);
}
