/* A run's record: the one account of it that the store keeps and every command shows. */
#include <string.h>

#include "common/clock.h"
#include "common/display.h"
#include "common/mask.h"
#include "runner/store/runs.h"
#include "runner/supervisor/run.h"

#define LONGEST_SUMMARY (16 * KIB)
/* For each flag, the record names this many paths. */
#define MOST_RISK_PATHS 50

static cJSON *describe_diff_base(const struct run *run)
{
    if (!run->request->diff_base)
        return json_string(NULL);
    cJSON *base = json_object();
    json_set_text(base, "ref", run->request->diff_base);
    json_set_text(base, "commit", git_id_text(&run->plan->merge_base).hex);
    return base;
}

void record_add_blanks(cJSON *record)
{
    static const char *const unset[] = {"reason",   "tree",       "patch",   "branch",
                                        "approval", "decided_by", "pending", "superseded_by",
                                        "finished", "limits",     "reviewed"};
    static const char *const lists[] = {"changed_files", "artifacts",  "denials",
                                        "connections",   "risk_flags", "risks",
                                        "notes",         "pushes",     "setup"};
    for (size_t i = 0; i < LENGTH(unset); i++)
        json_set_text(record, unset[i], NULL);
    for (size_t i = 0; i < LENGTH(lists); i++)
        json_set(record, lists[i], json_list());

    cJSON *claim = json_set(record, "verification", json_object());
    json_set_text(claim, "outcome", outcome_names[OUTCOME_NOT_ATTEMPTED]);
    json_set_text(claim, "details", "");
    cJSON *ours = json_set(record, "reverify", json_object());
    json_set_text(ours, "outcome", outcome_names[OUTCOME_UNAVAILABLE]);
    json_set_flag(ours, "pinned", false);
    json_set_flag(ours, "confirmed", false);
    json_set(ours, "commands", json_list());
    json_set_text(ours, "details", "the run did not get that far");
    json_set(record, "usage", json_object());
}

cJSON *record_new(const struct run *run)
{
    const struct plan *plan = run->plan;
    auto_free char *now = clock_text(clock_wall_ms());
    auto_free char *instructions = mask_text(&plan->secrets, run->task.instructions);
    auto_free char *title = text_headline(instructions, TITLE_LENGTH);
    cJSON *record = json_object();
    json_set_text(record, "task_id", run->task.task_id);
    json_set_text(record, "trace_id", run->task.trace_id);
    json_set_text(record, "caste", plan->caste->name);
    json_set_text(record, "worker", plan->route.name);
    json_set_text(record, "state", state_names[STATE_CREATED]);
    json_set_text(record, "summary", "");
    json_set_text(record, "title", title);
    json_set_text(record, "repo", plan->repository.name);
    json_set_text(record, "subdirectory", run->task.working_directory);
    json_set_text(record, "url", plan->repository.url);
    json_set_text(record, "repository", plan->repository.common);
    json_set_text(record, "ref", run->request->ref ? run->request->ref : "HEAD");
    json_set_text(record, "base", git_id_text(&plan->commit).hex);
    json_set(record, "diff_base", describe_diff_base(run));
    json_set_text(record, "execution_mode", run->overlay ? "sandbox" : "workspace");
    json_set_text(record, "evidence", run->evidence_path);
    json_set(record, "provider", provider_to_json(&plan->provider));
    json_set_text(record, "continues",
                  run->request->resumption ? NULL
                                           : json_text(run->request->earlier, "task_id", NULL));
    json_set_text(record, "template", plan->template);
    json_set_text(record, "resume_of", run->task.resume_of);
    json_set_text(record, "created", now);
    record_add_blanks(record);
    json_each (member, run->request->extension.record)
        json_set(record, member->string, json_copy(member));
    return record;
}

int run_enter_state(struct run *run, enum state state, struct error *err)
{
    run->state = state;
    json_set_text(run->record, "state", state_names[state]);
    return runs_save(run->store, run->record, err);
}

void run_end(struct run *run, enum state state, const char *reason, const char *pattern, ...)
{
    auto_free char *summary = FORMAT_ARGUMENTS(pattern);
    replace_text(&summary, mask_text(&run->plan->secrets, summary));
    if (strlen(summary) > LONGEST_SUMMARY)
        replace_text(&summary, format("%.*s...", (int)LONGEST_SUMMARY, summary));
    if (state_is_final(run->state) && run->state != STATE_COMPLETED &&
        run->state != STATE_PENDING_APPROVAL) {
        run->failed_again = true;
        run_note(run, "%s", summary);
        return;
    }
    run->state = state;
    json_set_text(run->record, "reason", reason);
    json_set_text(run->record, "summary", summary);
}

void run_end_cancelled(struct run *run)
{
    run_end(run, STATE_FAILED, "cancelled", "the run was cancelled");
}

void run_fail(struct run *run, const char *reason, struct error *err)
{
    auto_free char *text = error_text(err);
    run_end(run, STATE_FAILED, inspector_failed(err) ? "inspector_failed" : reason, "%s", text);
    error_clear(err);
}

void run_note(struct run *run, const char *pattern, ...)
{
    auto_free char *note = FORMAT_ARGUMENTS(pattern);
    replace_text(&note, mask_text(&run->plan->secrets, note));
    cJSON *notes = json_get(run->record, "notes");
    json_each (earlier, notes) {
        if (text_is(earlier->valuestring, note))
            return;
    }
    json_append(notes, json_string(note));
    run_say(run, "skep: %s", note);
}

void run_note_skipped(struct run *run, const struct strings *paths, const char *why)
{
    if (paths->count == 1)
        run_note(run, "%s is left out: %s", paths->items[0], why);
    else if (paths->count)
        run_note(run, "%s and %zu more are left out: %s", paths->items[0], paths->count - 1, why);
}

void run_say(const struct run *run, const char *pattern, ...)
{
    auto_free char *line = FORMAT_ARGUMENTS(pattern);
    if (run->request->progress)
        display_line(run->request->progress, COLOUR_DIM, "%s", line);
}

void run_add_denial(struct run *run, const char *kind, const char *target, int64_t count,
                    const char *hint)
{
    cJSON *denials = json_get(run->record, "denials");
    json_each (denial, denials) {
        if (text_is(json_text(denial, "kind", NULL), kind) &&
            text_is(json_text(denial, "target", NULL), target)) {
            json_set_integer(denial, "count", json_integer(denial, "count", 0) + count);
            return;
        }
    }
    json_append(denials, denial_new(kind, target, count, hint));
}

static cJSON *risk_entry(struct run *run, const char *flag, const char *meaning)
{
    cJSON *risks = json_get(run->record, "risks");
    json_each (risk, risks) {
        if (text_is(json_text(risk, "flag", NULL), flag))
            return risk;
    }
    json_append(json_get(run->record, "risk_flags"), json_string(flag));
    cJSON *risk = json_append(risks, json_object());
    json_set_text(risk, "flag", flag);
    json_set_text(risk, "meaning", meaning);
    json_set_integer(risk, "count", 0);
    json_set(risk, "paths", json_list());
    return risk;
}

void run_add_leak(struct run *run, const char *path)
{
    run_add_risk(run, "secret_leak", path,
                 "holds the value of a secret variable, or the provider's key");
}

void run_add_risk(struct run *run, const char *flag, const char *path, const char *meaning)
{
    cJSON *risk = risk_entry(run, flag, meaning);
    if (!path)
        return;
    int64_t count = json_integer(risk, "count", 0);
    json_set_integer(risk, "count", count + 1);
    if (count < MOST_RISK_PATHS)
        json_append(json_get(risk, "paths"), json_string(path));
}
