/* `review --approve --push`: pushing a landed run, and putting that on the record. */
#include "common/clock.h"
#include "common/id.h"
#include "runner/store/ledger.h"
#include "runner/store/runs.h"
#include "runner/supervisor/approval.h"
#include "runner/supervisor/source.h"
#include "runner/workspace/delivery/push.h"
#include "runner/workspace/delivery/upstream.h"

static bool is_recorded(const cJSON *record, const cJSON *push)
{
    static const char *const keys[] = {"remote", "branch", "commit"};
    json_each (earlier, json_get(record, "pushes")) {
        bool same = true;
        for (size_t i = 0; i < LENGTH(keys); i++)
            same &= text_is(json_text(earlier, keys[i], NULL), json_text(push, keys[i], ""));
        if (same)
            return true;
    }
    return false;
}

static int add_push(const struct store *store, cJSON *record, const cJSON *push, struct error *err)
{
    if (!json_get(record, "pushes"))
        json_set(record, "pushes", json_list());
    json_append(json_get(record, "pushes"), json_copy(push));
    auto_json cJSON *entry = ledger_entry("pushed", record, NULL);
    json_each (member, push)
        json_set(entry, member->string, json_copy(member));
    json_set_text(entry, "outcome", "pushed");
    return runs_save(store, record, err) < 0 ? -1 : ledger_append(store, entry, err);
}

/* The record is read afresh: the store was not locked while the remote took its time. */
static cJSON *record_push(const struct store *store, const char *id, const cJSON *push, bool sent,
                          struct error *err)
{
    auto_json cJSON *record = store_begin(store, err) < 0 ? NULL : runs_find(store, id, err);
    if (!record ||
        ((sent || !is_recorded(record, push)) && add_push(store, record, push, err) < 0) ||
        store_commit(store, err) < 0) {
        store_roll_back(store);
        error_context(err, "the branch is pushed, but that cannot be recorded");
        return NULL;
    }
    return take(record);
}

cJSON *approval_publish(const struct store *store, const cJSON *landed, const char *remote,
                        const char *actor, struct error *err)
{
    const char *id = json_text(landed, "task_id", ""), *branch = json_text(landed, "branch", "");
    const char *commit = json_text(json_get(landed, "approval"), "commit", "");
    cleanup(repository_close) struct repository repository = {0};
    /* An empty source would ask the remote to delete the branch. */
    if (!*commit) {
        error_set(err, "the run's record is damaged: it names no commit");
        return NULL;
    }
    bool sent = false;
    if (source_reopen(&repository, store, landed, err) < 0 ||
        (remote ? push_branch(&repository, remote, branch, commit, &sent, err)
                : upstream_advance(&repository, branch, commit, &sent, err)) < 0) {
        error_context(err, "run %s is approved, but its branch %s was not pushed", id_short(id),
                      branch);
        if (!err->fix)
            error_fix(err, "to try again, repeat the command");
        return NULL;
    }
    auto_free char *now = clock_text(clock_wall_ms());
    auto_json cJSON *push = json_object();
    json_set_text(push, "remote", remote ? remote : upstream_name(&repository));
    json_set_text(push, "branch", branch);
    json_set_text(push, "commit", commit);
    json_set_text(push, "actor", actor);
    json_set_text(push, "ts", now);
    return record_push(store, id, push, sent, err);
}
