/* `skep gc` */
#include <errno.h>
#include <string.h>

#include "common/clock.h"
#include "common/id.h"
#include "runner/command/actor.h"
#include "runner/command/commands.h"
#include "runner/command/context.h"
#include "runner/store/backup.h"
#include "runner/store/intents.h"
#include "runner/supervisor/delivery/apply.h"
#include "runner/supervisor/delivery/delivery.h"
#include "runner/workspace/storage/cache.h"

#define DAY_MS ((int64_t)24 * 60 * 60 * 1000)

struct pruning {
    const struct store *store;
    const char *cutoff;
    const char *expiring; /* who denies a run that nobody has decided; NULL to keep it */
    size_t deleted, waiting;
};

/* As a denial, it is in the ledger, and cannot cross an approval. */
static bool expire(const struct pruning *pruning, const char *id)
{
    if (!pruning->expiring)
        return false;
    auto_error struct error refused = {0};
    auto_record struct record *denied =
        delivery_deny(pruning->store, id, &(struct delivery){.actor = pruning->expiring}, &refused);
    if (!denied)
        printf("kept run %s: %s\n", id_short(id), refused.cause);
    return denied;
}

static int prune(const struct record *record, void *context, struct error *err)
{
    struct pruning *pruning = context;
    const struct store *store = pruning->store;
    if (!record->finished || strcmp(record->finished, pruning->cutoff) > 0)
        return 0;
    if (record_awaits_decision(record) && !expire(pruning, record->task_id)) {
        pruning->waiting++;
        return 0;
    }
    auto_close int lock = runs_lock_decision(store, record->task_id, false, err);
    if (lock < 0 && err->number)
        return -1;
    if (lock < 0 || intents_has(store, record->task_id)) {
        error_clear(err);
        printf("kept run %s, which is being decided on\n", id_short(record->task_id));
        return 0;
    }
    /* It may have been applied or undone since it was listed. */
    auto_error struct error gone = {0};
    auto_record struct record *now = runs_find(store, record->task_id, &gone);
    if (!now)
        return 0;
    if (record_awaits_decision(now)) {
        pruning->waiting++;
        return 0;
    }
    if (delivery_can_undo(store, now)) {
        printf("kept run %s, whose apply can still be undone\n", id_short(record->task_id));
        return 0;
    }
    pruning->deleted++;
    return runs_delete(store, record->task_id, err);
}

static int delete_old_runs(const struct store *store, int64_t days, bool undecided,
                           struct error *err)
{
    auto_close int lock = backup_exclude(store, err);
    if (lock < 0)
        return -1;
    auto_free char *user = actor_name(NULL);
    auto_free char *expiring = undecided ? format("%s (expired)", user) : NULL;
    int64_t now = clock_wall_ms();
    auto_free char *cutoff = clock_text(days < now / DAY_MS ? now - days * DAY_MS : 0);
    struct pruning pruning = {store, cutoff, expiring, 0, 0};
    if (runs_each(store, (struct run_filter){0}, 0, prune, &pruning, err) < 0)
        return -1;
    printf("deleted %zu run%s with the evidence; kept %zu that no one has approved or denied\n",
           pruning.deleted, plural(pruning.deleted), pruning.waiting);
    if (pruning.waiting && !undecided)
        printf("to deny and delete those too, add --undecided\n");
    return 0;
}

int command_gc(char *const *argv, struct error *err)
{
    int64_t days = -1;
    bool undecided = false;
    const struct option_row options[] = {
        {"older-than", "DAYS", "also delete runs that ended this long ago", .zero_allowed = true,
         .count = &days},
        {"undecided", NULL, "of those, also deny and delete any that nobody has decided",
         .flag = &undecided},
        {0},
    };
    const struct command_line command = {
        "gc", "",
        "Removes the cached checkouts, set-up layers, checks and workspaces that no run is using.",
        .options = options};
    auto_context struct command_context context = {0};
    int status = command_context_open(&context, &command, argv, err);
    /* On a full disk the store may open only once the caches have made room. */
    bool full = status < 0 && err->number == ENOSPC;
    if (status <= 0 && !full)
        return status;
    error_clear(err);
    if (undecided && days < 0) {
        error_usage(err, "--undecided does not say how old a run must be");
        return error_fix(err, "add --older-than DAYS");
    }
    int snapshots = cache_sweep(context.store.path, CACHE_SNAPSHOTS, err);
    int layers = snapshots < 0 ? -1 : cache_sweep(context.store.path, CACHE_LAYERS, err);
    if (layers < 0 || cache_sweep(context.store.path, CACHE_COPIES, err) < 0 ||
        cache_sweep(context.store.path, CACHE_CHECKS, err) < 0 ||
        cache_sweep(context.store.path, CACHE_HISTORIES, err) < 0 ||
        (full && command_context_recover(&context, err) < 0))
        return -1;
    int folders = context.abandoned;
    if (runs_sweep_work(&context.store, &folders, err) < 0)
        return -1;
    printf("removed %d snapshot%s and %d abandoned workspace%s\n", snapshots,
           plural((size_t)snapshots), folders, plural((size_t)folders));
    if (layers)
        printf("removed %d set-up layer%s\n", layers, plural((size_t)layers));
    return days < 0 ? 0 : delete_old_runs(&context.store, days, undecided, err);
}
