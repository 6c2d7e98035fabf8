/* Pushing a landed run, and putting that on the record. */
#include "runner/workspace/delivery/push.h"

#include "common/clock.h"
#include "common/id.h"
#include "runner/record/shapes.h"
#include "runner/store/ledger.h"
#include "runner/store/runs.h"
#include "runner/supervisor/delivery/parts.h"
#include "runner/supervisor/plan/repository.h"
#include "runner/workspace/delivery/upstream.h"

static bool is_recorded(const struct record *record, const struct push *push)
{
    array_each (earlier, &record->pushes) {
        if (text_is(earlier->remote, push->remote) && text_is(earlier->branch, push->branch) &&
            text_is(earlier->commit, push->commit))
            return true;
    }
    return false;
}

static int add_push(const struct store *store, struct record *record, const struct push *push,
                    struct error *err)
{
    shape_copy(&push_shape, push, array_add(&record->pushes));
    return runs_save(store, record, err) < 0 ? -1 : ledger_append_push(store, record, push, err);
}

/* The record is read afresh: the store was not locked while the remote took its time. */
static struct record *record_push(const struct store *store, const char *id,
                                  const struct push *push, bool sent, struct error *err)
{
    auto_record struct record *record =
        store_begin(store, err) < 0 ? NULL : runs_find(store, id, err);
    if (!record ||
        ((sent || !is_recorded(record, push)) && add_push(store, record, push, err) < 0) ||
        store_commit(store, err) < 0) {
        store_roll_back(store);
        error_context(err, "the branch is pushed, but that cannot be recorded");
        return NULL;
    }
    return take(record);
}

struct record *delivery_push(const struct store *store, const struct record *landed,
                             const struct delivery *delivery, struct error *err)
{
    const char *remote = delivery->to == TO_REMOTE ? delivery->remote : NULL;
    char *branch = landed->branch, *commit = landed->approval->commit;
    cleanup(repository_close) struct repository repository = {0};
    /* An empty source would ask the remote to delete the branch. */
    if (text_is_blank(commit)) {
        error_set(err, "the run's record is damaged: it names no commit");
        return NULL;
    }
    bool sent = false;
    if (source_reopen(&repository, store, landed, err) < 0 ||
        (remote ? push_branch(&repository, remote, branch, commit, &sent, err)
                : upstream_advance(&repository, branch, commit, &sent, err)) < 0) {
        error_context(err, "run %s is approved, but its branch %s was not pushed",
                      id_short(landed->task_id), branch);
        if (!err->fix)
            error_fix(err, "to try again, repeat the command");
        return NULL;
    }
    auto_free char *now = clock_text(clock_wall_ms());
    auto_free char *place = copy_text(remote ? remote : upstream_name(&repository));
    auto_free char *actor = copy_text(delivery->actor);
    return record_push(store, landed->task_id, &(struct push){place, branch, commit, actor, now},
                       sent, err);
}
