/* The decision on a run: making its commit and its branch, and putting that on the record. */
#include "common/id.h"
#include "common/path.h"
#include "common/words.h"
#include "runner/record/outcome.h"
#include "runner/record/shapes.h"
#include "runner/store/intents.h"
#include "runner/store/ledger.h"
#include "runner/store/runs.h"
#include "runner/store/seal.h"
#include "runner/supervisor/delivery/parts.h"
#include "runner/workspace/delivery/land.h"

/* All that the record will say of a landing, but the commit. It owns its members. */
struct intent {
    char *task_id, *branch;
    struct approval *approval;
};

static const struct shape intent_shape =
    SHAPE(intent, {MEMBER(intent, task_id, TEXT)}, {MEMBER(intent, branch, TEXT)},
          {MEMBER(intent, approval, POINTER), &approval_shape});

static void intent_free(struct intent *intent)
{
    shape_clear(&intent_shape, intent);
}

/* A decision in the making. It owns the record, and the name of the note of its intent. */
struct sitting {
    const struct store *store;
    struct delivery *delivery;
    struct record *record;
    char *note;
};

static void sitting_free(struct sitting *sitting)
{
    record_free(&sitting->record);
    free_at(&sitting->note);
}

/* A copy of what the operator asks for now, or else of what an earlier landing had; or NULL. */
static char *choose(const char *given, const char *earlier)
{
    return copy_or_null(given ? given : earlier);
}

static struct intent intend(const struct record *record, const struct delivery *delivery,
                            bool forced)
{
    const struct approval *earlier = record->approval;
    struct approval *approval = approval_new(VERDICT_APPROVED, delivery->actor);
    approval->decided_by = copy_or_null(delivery->decided_by);
    approval->forced = forced;
    approval->detached = delivery->to == TO_UPSTREAM;
    approval->author = choose(delivery->author, earlier ? earlier->author : NULL);
    approval->message = choose(delivery->message, earlier ? earlier->message : NULL);
    if (record_waits_to_land(record))
        strings_add(&approval->accepted, TESTS_REWRITTEN);
    else if (earlier)
        strings_add_all(&approval->accepted, &earlier->accepted);
    approval->replaces = shape_copy_new(&approval_shape, earlier);
    char *branch = choose(delivery->branch, record->branch);
    return (struct intent){copy_text(record->task_id),
                           branch ? branch : format("skep/%s", record->task_id), approval};
}

static void fulfil(struct record *record, struct intent *intent, const struct id_text *commit)
{
    shape_free(&approval_shape, &record->approval);
    record->approval = take(intent->approval);
    replace_text(&record->approval->commit, copy_text(commit->hex));
    replace_text(&record->branch, take(intent->branch));
    if (record_waits_to_land(record))
        outcome_accept(record);
}

static int land_record(struct sitting *sitting, const struct repository *repository, bool forced,
                       struct error *err)
{
    struct record *record = sitting->record;
    cleanup(intent_free) struct intent intent = intend(record, sitting->delivery, forced);
    auto_json cJSON *note = shape_write(&intent_shape, &intent, NULL);
    auto_free char *objects = path_join(record->evidence, EVIDENCE_OBJECTS);
    auto_free char *message = delivery_message(record, intent.approval);
    struct landing landing = {.objects = objects,
                              .base = record->base,
                              .tree = record->tree,
                              .branch = intent.branch,
                              .message = message,
                              .author = intent.approval->author,
                              .detached = intent.approval->detached};
    struct id_text commit;
    if (!landing.detached && !repository_has_branch(repository, landing.branch) &&
        !(sitting->note = intents_write(sitting->store, note, err)))
        return -1;
    if (land(repository, &landing, &commit, err) == 0) {
        fulfil(record, &intent, &commit);
        return 0;
    }
    if (sitting->note && !repository_has_branch(repository, landing.branch)) {
        intents_remove(sitting->store, sitting->note);
        free_at(&sitting->note);
    }
    return -1;
}

static int approve(struct sitting *sitting, struct error *err)
{
    const struct record *record = sitting->record;
    struct delivery *delivery = sitting->delivery;
    bool approved = record_verdict(record) == VERDICT_APPROVED;
    int forced =
        approved ? record->approval->forced : delivery_check_landable(record, delivery->force, err);
    cleanup(repository_close) struct repository repository = {0};
    /* The branch must survive a power cut, since the record will say that it exists. */
    if (forced < 0 || git_start(err) < 0 || git_libgit2_opts(GIT_OPT_ENABLE_FSYNC_GITDIR, 1) < 0 ||
        repository_open_at(&repository, record->repository, "", err) < 0)
        return -1;
    /* A phase's branch is the remote's, and its commit is made only once. */
    delivery->repeated = approved && (record->approval->detached ||
                                      repository_has_branch(&repository, record->branch));
    if (!delivery->repeated && approved && seal_require(record, err) < 0)
        return -1;
    if (!delivery->repeated)
        return land_record(sitting, &repository, forced, err);
    if (!delivery->branch || text_is(delivery->branch, record->branch))
        return 0;
    error_set(err, "run %s has already landed on %s", id_short(record->task_id), record->branch);
    return error_fix(err, "to land it on %s instead, delete that branch first", delivery->branch);
}

static int deny(struct sitting *sitting, struct error *err)
{
    struct record *record = sitting->record;
    if (record_verdict(record) == VERDICT_APPROVED) {
        error_set(err, "run %s has already landed", id_short(record->task_id));
        auto_free char *path = words_quote(record->repository);
        auto_free char *branch = words_quote(record->branch);
        return error_fix(err, "to undo that, in %s: git branch -D %s", path, branch);
    }
    if (record->state == STATE_SUPERSEDED) {
        error_set(err, "run %s has already been approved and resumed", id_short(record->task_id));
        return error_fix(err, "decide on run %s instead", id_short(record->superseded_by));
    }
    if ((sitting->delivery->repeated = record->approval != NULL))
        return 0;
    record->approval = approval_new(VERDICT_DENIED, sitting->delivery->actor);
    if (record->state == STATE_PENDING_APPROVAL)
        outcome_overrule(record, REASON_APPROVAL_DENIED, NULL);
    return 0;
}

/* The operator did approve, so a branch that was made is put on the record rather than removed. */
static int settle(const struct store *store, const cJSON *note, struct error *err)
{
    auto_error struct error gone = {0};
    cleanup(intent_free) struct intent intent = {0};
    cleanup(repository_close) struct repository repository = {0};
    shape_read(&intent_shape, note, &intent);
    auto_record struct record *record = intent.task_id && intent.branch && intent.approval
                                            ? runs_find(store, intent.task_id, &gone)
                                            : NULL;
    if (!record || git_start(&gone) < 0 ||
        repository_open_at(&repository, record->repository, "", &gone) < 0)
        return 0;
    const struct landing landing = {
        .base = record->base, .tree = record->tree, .branch = intent.branch};
    struct id_text commit;
    if (!land_recover(&repository, &landing, &commit) ||
        (record->approval && text_is(intent.approval->ts, record->approval->ts)))
        return 0;
    fulfil(record, &intent, &commit);
    return runs_save(store, record, err) < 0 ? -1 : ledger_append_decision(store, record, err);
}

int delivery_recover(const struct store *store, struct error *err)
{
    auto_strings struct strings names = {0};
    intents_list(store, &names);
    strings_each (name, &names) {
        /* This waits for a landing that is still going. */
        if (store_begin(store, err) < 0)
            return -1;
        auto_json cJSON *note = intents_read(store, name);
        if (settle(store, note, err) < 0 || store_commit(store, err) < 0) {
            store_roll_back(store);
            return -1;
        }
        intents_remove(store, name);
    }
    return 0;
}

/* One transaction, so that of two operators who decide at once, the second sees the first. */
static struct record *decide(const struct store *store, const char *id, struct delivery *delivery,
                             int (*apply)(struct sitting *, struct error *), struct error *err)
{
    cleanup(sitting_free) struct sitting sitting = {.store = store, .delivery = delivery};
    if (delivery_recover(store, err) < 0 || store_begin(store, err) < 0)
        return NULL;
    const struct record *record = sitting.record = runs_find(store, id, err);
    if (!record || delivery_check_finished(record, err) < 0 || apply(&sitting, err) < 0 ||
        runs_save(store, record, err) < 0 ||
        (!delivery->repeated && ledger_append_decision(store, record, err) < 0) ||
        store_commit(store, err) < 0) {
        store_roll_back(store);
        if (sitting.note)
            error_context(err, "the branch is made, and the next command will record that");
        return NULL;
    }
    if (sitting.note)
        intents_remove(store, sitting.note);
    return take(sitting.record);
}

struct record *deliver(const struct store *store, const char *id, struct delivery *delivery,
                       struct error *err)
{
    /* Hashing large artifacts takes too long to keep the store locked for. */
    auto_record struct record *record = runs_find(store, id, err);
    if (!record || delivery_check_finished(record, err) < 0 ||
        (record_verdict(record) != VERDICT_APPROVED && seal_require_intact(record, err) < 0))
        return NULL;
    auto_record struct record *landed = decide(store, id, delivery, approve, err);
    return landed && delivery->to != TO_BRANCH ? delivery_push(store, landed, delivery, err)
                                               : take(landed);
}

struct record *delivery_deny(const struct store *store, const char *id, struct delivery *delivery,
                             struct error *err)
{
    return decide(store, id, delivery, deny, err);
}
