/* --auto-approve: landing a run with no one looking, under a rule that the record names. */
#include "policy/landing.h"
#include "runner/store/runs.h"
#include "runner/supervisor/approval.h"
#include "runner/supervisor/run.h"

#define VERSIONS_RULE "dependency-versions"

void autoland_observe(struct run *run, const struct patched_file *file)
{
    struct autoland *autoland = &run->autoland;
    if (!run->request->auto_approve || autoland->uncovered)
        return;
    strings_each (pattern, &run->plan->project.auto_approve_paths) {
        if (landing_pattern_matches(pattern, file->path)) {
            auto_free char *rule = format("path:%s", pattern);
            strings_add_once(&autoland->rules, rule);
            return;
        }
    }
    if (!file->only_bumps_versions) {
        autoland->uncovered = copy_text(file->path);
        return;
    }
    autoland->bumped++;
    strings_add_once(&autoland->rules, VERSIONS_RULE);
}

static char *find_obstacle(const struct run *run)
{
    const cJSON *reverify = json_get(run->record, "reverify");
    const cJSON *flag = json_first(json_get(run->record, "risk_flags"));
    if (run->state != STATE_COMPLETED || !json_get(run->record, "tree"))
        return copy_text("it did not complete with a patch");
    if (!json_flag(reverify, "pinned") || !json_flag(reverify, "confirmed"))
        return copy_text("no pin has confirmed it");
    if (flag)
        return format("it has the risk flag %s", flag->valuestring);
    if (json_first(json_get(run->record, "denials")) || run->blind)
        return copy_text(run->blind ? "its denials could not be recorded" : "something was denied");
    if (run->autoland.uncovered)
        return format("%s is neither a change of dependency versions alone, nor in the project's "
                      "--auto-approve-path",
                      run->autoland.uncovered);
    if (run->autoland.bumped > AUTO_APPROVE_MOST_FILES)
        return format("it changes more than %d manifests and lock files", AUTO_APPROVE_MOST_FILES);
    return NULL;
}

bool autoland_judge(struct run *run)
{
    auto_free char *obstacle = run->request->auto_approve ? find_obstacle(run) : NULL;
    if (obstacle)
        run_note(run, "--auto-approve leaves this run to you: %s", obstacle);
    return run->request->auto_approve && !obstacle;
}

/* The run is finished in the store, so the record there may be newer than ours. */
static int note_refusal(struct run *run, const struct error *refusal, struct error *err)
{
    const struct store *store = run->store;
    auto_free char *why = error_text(refusal);
    cJSON *stored = store_begin(store, err) < 0 ? NULL : runs_find(store, run->task.task_id, err);
    if (stored) {
        json_free(&run->record);
        run->record = stored;
        if (!json_get(stored, "branch"))
            run_note(run, "--auto-approve could not land this run: %s", why);
    }
    if (stored && runs_save(store, stored, err) == 0 && store_commit(store, err) == 0)
        return 0;
    store_roll_back(store);
    return -1;
}

int autoland(struct run *run, struct error *err)
{
    auto_free char *rules = strings_join(&run->autoland.rules, ",");
    auto_free char *decided_by = format("auto-approve:%s", rules);
    struct decision decision = {.actor = "skep", .decided_by = decided_by};
    auto_error struct error refusal = {0};
    cJSON *landed = approval_grant(run->store, run->task.task_id, &decision, &refusal);
    if (landed) {
        json_free(&run->record);
        run->record = landed;
        return 0;
    }
    /* The branch may have been made all the same. */
    return approval_recover(run->store, err) < 0 ? -1 : note_refusal(run, &refusal, err);
}
