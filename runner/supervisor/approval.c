#include "runner/supervisor/approval.h"

#include <string.h>

#include "common/clock.h"
#include "common/display.h"
#include "common/id.h"
#include "common/path.h"
#include "common/places.h"
#include "common/words.h"
#include "runner/store/intents.h"
#include "runner/store/ledger.h"
#include "runner/store/runs.h"
#include "runner/supervisor/evidence.h"
#include "runner/workspace/delivery/land.h"
#include "workers/registry.h"

const char *approval_verdict(const cJSON *record)
{
    return json_text(json_get(record, "approval"), "verdict", NULL);
}

static const char *short_id(const cJSON *record)
{
    return id_short(json_text(record, "task_id", ""));
}

cJSON *approval_set_verdict(cJSON *record, const char *verdict, const struct decision *decision,
                            bool forced)
{
    auto_free char *now = clock_text(clock_wall_ms());
    cJSON *earlier = json_get(record, "approval") ? json_copy(json_get(record, "approval")) : NULL;
    cJSON *approval = json_set(record, "approval", json_object());
    json_set_text(approval, "verdict", verdict);
    json_set_text(approval, "actor", decision->actor);
    json_set_text(approval, "ts", now);
    json_set_flag(approval, "forced", forced);
    json_set_text(approval, "decided_by", decision->decided_by);
    json_set_text(record, "decided_by", decision->decided_by);
    if (earlier)
        json_set(approval, "replaces", earlier);
    return approval;
}

static void add_line(struct buffer *message, const char *lead, const char *text, size_t limit)
{
    auto_free char *line = text_headline(text, limit);
    buffer_add_text(message, lead);
    display_escape(message, line, strlen(line));
    buffer_add_byte(message, '\n');
}

/* The subject is the operator's own words, unless those were a diff or a plan. */
static char *commit_message(const cJSON *record, const struct decision *decision, const char *given,
                            bool forced)
{
    const cJSON *reverify = json_get(record, "reverify");
    bool prose = !text_is(json_text(record, "worker", NULL), DEFAULT_WORKER);
    const char *subject = json_text(record, prose ? "title" : "summary", "");
    struct buffer message = {0};
    auto_free char *own = given ? text_trim(given) : NULL;
    if (own)
        buffer_format(&message, "%s\n", own);
    else
        add_line(&message, "",
                 *subject && (prose || !forced) ? subject : "Apply a skep run's change", 69);
    buffer_format(&message, "\nSkep-Run: %s\nSkep-Reverify: %s (%s)\n",
                  json_text(record, "task_id", ""), json_text(reverify, "outcome", ""),
                  json_flag(reverify, "pinned") ? "pinned" : "no pin");
    add_line(&message, forced ? "Skep-Forced-By: " : "Skep-Approved-By: ",
             decision->decided_by ? decision->decided_by : decision->actor, 200);
    return buffer_take(&message);
}

static int check_finished(const cJSON *record, struct error *err)
{
    if (state_is_final(record_state(record)))
        return 0;
    auto_free char *skep = places_invocation();
    error_set(err, "run %s is still going", short_id(record));
    return error_fix(err, "follow it: %s logs %s --follow", skep, short_id(record));
}

/* Gives 1 if the run may land only because it is forced. */
static int check_landable(const cJSON *record, bool force, struct error *err)
{
    const char *id = short_id(record);
    auto_free char *summary = text_headline(json_text(record, "summary", ""), 300);
    if (record_state(record) == STATE_PENDING_APPROVAL || record_state(record) == STATE_SUPERSEDED)
        return error_set(err, "run %s is %s, so it is the resumed run that can land", id,
                         json_text(record, "state", ""));
    if (json_get(record, "diff_base"))
        return error_set(err, "run %s only checked a commit, so it has nothing to land", id);
    if (!json_get(record, "tree"))
        return error_set(err, "run %s has no patch to land", id);
    if (text_is(approval_verdict(record), "denied"))
        error_set(err, "run %s was denied by %s", id,
                  json_text(json_get(record, "approval"), "actor", ""));
    else if (record_state(record) != STATE_COMPLETED)
        error_set(err, "run %s ended as %s: %s", id, json_text(record, "state", ""), summary);
    else
        return 0;
    if (force) {
        error_clear(err);
        return 1;
    }
    auto_free char *skep = places_invocation();
    return error_fix(err, "to land it anyway, on the record: %s review %s --approve --force", skep,
                     id);
}

/* A copy of what the operator asks for now, or else of what the record has; or NULL. */
static char *choose(const char *given, const cJSON *earlier, const char *key)
{
    return given ? copy_text(given) : json_copy_text(earlier, key);
}

/* A decision in the making. It owns the record, and the name of the note of its intent. */
struct sitting {
    const struct store *store;
    struct decision *decision;
    cJSON *record;
    char *note;
};

static void sitting_free(struct sitting *sitting)
{
    json_free(&sitting->record);
    free_at(&sitting->note);
}

/* All that the record will say of a landing, but the commit. */
static cJSON *intend(const cJSON *record, const struct decision *decision, bool forced)
{
    auto_free char *branch = choose(decision->branch, record, "branch");
    auto_free char *author = choose(decision->author, json_get(record, "approval"), "author");
    auto_free char *words = choose(decision->message, json_get(record, "approval"), "message");
    if (!branch)
        branch = format("skep/%s", json_text(record, "task_id", ""));
    cJSON *intent = json_object();
    json_set_text(intent, "task_id", json_text(record, "task_id", ""));
    json_set_text(intent, "branch", branch);
    json_set(intent, "approval", json_copy(json_get(record, "approval")));
    cJSON *approval = approval_set_verdict(intent, "approved", decision, forced);
    if (decision->detached)
        json_set_flag(approval, "detached", true);
    json_set_text(approval, "author", author);
    json_set_text(approval, "message", words);
    return intent;
}

static void fulfil(cJSON *record, const cJSON *intent, const struct id_text *commit)
{
    cJSON *approval = json_set(record, "approval", json_copy(json_get(intent, "approval")));
    json_set_text(approval, "commit", commit->hex);
    json_set_text(record, "decided_by", json_text(intent, "decided_by", NULL));
    json_set_text(record, "branch", json_text(intent, "branch", NULL));
}

static int land_record(struct sitting *sitting, const struct repository *repository, bool forced,
                       struct error *err)
{
    cJSON *record = sitting->record;
    auto_json cJSON *intent = intend(record, sitting->decision, forced);
    const cJSON *approval = json_get(intent, "approval");
    auto_free char *objects = path_join(json_text(record, "evidence", ""), EVIDENCE_OBJECTS);
    auto_free char *message =
        commit_message(record, sitting->decision, json_text(approval, "message", NULL), forced);
    struct landing landing = {objects,
                              json_text(record, "base", ""),
                              json_text(record, "tree", ""),
                              json_text(intent, "branch", ""),
                              message,
                              json_text(approval, "author", NULL),
                              sitting->decision->detached};
    struct id_text commit;
    if (!landing.detached && !repository_has_branch(repository, landing.branch) &&
        !(sitting->note = intents_write(sitting->store, intent, err)))
        return -1;
    if (land(repository, &landing, &commit, err) == 0) {
        fulfil(record, intent, &commit);
        return 0;
    }
    if (sitting->note && !repository_has_branch(repository, landing.branch)) {
        intents_remove(sitting->store, sitting->note);
        free_at(&sitting->note);
    }
    return -1;
}

static int grant(struct sitting *sitting, struct error *err)
{
    const cJSON *record = sitting->record;
    struct decision *decision = sitting->decision;
    bool approved = text_is(approval_verdict(record), "approved");
    int forced = approved ? json_flag(json_get(record, "approval"), "forced")
                          : check_landable(record, decision->force, err);
    cleanup(repository_close) struct repository repository = {0};
    /* The branch must survive a power cut, since the record will say that it exists. */
    if (forced < 0 || git_start(err) < 0 || git_libgit2_opts(GIT_OPT_ENABLE_FSYNC_GITDIR, 1) < 0 ||
        repository_open_at(&repository, json_text(record, "repository", ""), "", err) < 0)
        return -1;
    const char *landed = json_text(record, "branch", "");
    /* A phase's branch is the remote's, and its commit is made only once. */
    bool remote = json_flag(json_get(record, "approval"), "detached");
    decision->repeated = approved && (remote || repository_has_branch(&repository, landed));
    if (!decision->repeated && approved && seal_require(record, err) < 0)
        return -1;
    if (!decision->repeated)
        return land_record(sitting, &repository, forced, err);
    if (!decision->branch || text_is(decision->branch, landed))
        return 0;
    error_set(err, "run %s has already landed on %s", short_id(record), landed);
    return error_fix(err, "to land it on %s instead, delete that branch first", decision->branch);
}

static int deny(struct sitting *sitting, struct error *err)
{
    cJSON *record = sitting->record;
    struct decision *decision = sitting->decision;
    if (text_is(approval_verdict(record), "approved")) {
        error_set(err, "run %s has already landed", short_id(record));
        auto_free char *path = words_quote(json_text(record, "repository", ""));
        auto_free char *branch = words_quote(json_text(record, "branch", ""));
        return error_fix(err, "to undo that, in %s: git branch -D %s", path, branch);
    }
    if (record_state(record) == STATE_SUPERSEDED) {
        error_set(err, "run %s has already been approved and resumed", short_id(record));
        return error_fix(err, "decide on run %s instead",
                         id_short(json_text(record, "superseded_by", "")));
    }
    if ((decision->repeated = approval_verdict(record) != NULL))
        return 0;
    approval_set_verdict(record, "denied", decision, false);
    if (record_state(record) == STATE_PENDING_APPROVAL) {
        json_set_text(record, "state", state_names[STATE_FAILED]);
        json_set_text(record, "reason", "approval_denied");
    }
    return 0;
}

static int enter_in_ledger(const struct store *store, const cJSON *record, struct error *err)
{
    const cJSON *approval = json_get(record, "approval"), *pending = json_get(record, "pending");
    bool landed = json_get(record, "branch");
    auto_json cJSON *entry =
        ledger_entry(approval_verdict(record), record, json_text(approval, "actor", ""));
    json_set_flag(entry, "forced", json_flag(approval, "forced"));
    json_set_text(entry, "decided_by", json_text(approval, "decided_by", NULL));
    json_set_text(entry, "branch", json_text(record, "branch", NULL));
    json_set_text(entry, "commit", json_text(approval, "commit", NULL));
    if (pending && !landed) {
        json_set(entry, "network", json_copy(json_get(pending, "network")));
        json_set(entry, "shell_commands", json_copy(json_get(pending, "shell_commands")));
    }
    json_set_text(entry, "outcome", landed ? "landed" : "denied");
    return ledger_append(store, entry, err);
}

/* The operator did approve, so a branch that was made is put on the record rather than removed. */
static int settle(const struct store *store, const cJSON *intent, struct error *err)
{
    auto_error struct error gone = {0};
    cleanup(repository_close) struct repository repository = {0};
    auto_json cJSON *record = runs_find(store, json_text(intent, "task_id", ""), &gone);
    const struct landing landing = {.base = json_text(record, "base", ""),
                                    .tree = json_text(record, "tree", ""),
                                    .branch = json_text(intent, "branch", "")};
    struct id_text commit;
    if (!record || git_start(&gone) < 0 ||
        repository_open_at(&repository, json_text(record, "repository", ""), "", &gone) < 0 ||
        !land_recover(&repository, &landing, &commit) ||
        text_is(json_text(json_get(record, "approval"), "ts", NULL),
                json_text(json_get(intent, "approval"), "ts", "")))
        return 0;
    fulfil(record, intent, &commit);
    return runs_save(store, record, err) < 0 ? -1 : enter_in_ledger(store, record, err);
}

int approval_recover(const struct store *store, struct error *err)
{
    auto_strings struct strings notes = {0};
    intents_list(store, &notes);
    strings_each (note, &notes) {
        /* This waits for a landing that is still going. */
        if (store_begin(store, err) < 0)
            return -1;
        auto_json cJSON *intent = intents_read(store, note);
        if ((intent && settle(store, intent, err) < 0) || store_commit(store, err) < 0) {
            store_roll_back(store);
            return -1;
        }
        intents_remove(store, note);
    }
    return 0;
}

/* One transaction, so that of two operators who decide at once, the second sees the first. */
static cJSON *decide(const struct store *store, const char *id, struct decision *decision,
                     int (*apply)(struct sitting *, struct error *), struct error *err)
{
    cleanup(sitting_free) struct sitting sitting = {.store = store, .decision = decision};
    if (approval_recover(store, err) < 0 || store_begin(store, err) < 0)
        return NULL;
    const cJSON *record = sitting.record = runs_find(store, id, err);
    if (!record || check_finished(record, err) < 0 || apply(&sitting, err) < 0 ||
        runs_save(store, record, err) < 0 ||
        (!decision->repeated && enter_in_ledger(store, record, err) < 0) ||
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

cJSON *approval_grant(const struct store *store, const char *id, struct decision *decision,
                      struct error *err)
{
    /* Hashing large artifacts takes too long to keep the store locked for. */
    auto_json cJSON *record = runs_find(store, id, err);
    if (!record || check_finished(record, err) < 0 ||
        (!text_is(approval_verdict(record), "approved") && seal_require_intact(record, err) < 0))
        return NULL;
    return decide(store, id, decision, grant, err);
}

cJSON *approval_deny(const struct store *store, const char *id, struct decision *decision,
                     struct error *err)
{
    return decide(store, id, decision, deny, err);
}
