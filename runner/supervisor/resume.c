/* Resuming a pending run: the same request again, with the grants, from the earlier run's edits. */
#include <fcntl.h>

#include "common/clock.h"
#include "common/contract/message.h"
#include "common/file.h"
#include "common/id.h"
#include "common/mask.h"
#include "common/path.h"
#include "common/words.h"
#include "runner/readers/checkpoint.h"
#include "runner/store/ledger.h"
#include "runner/store/runs.h"
#include "runner/supervisor/approval.h"
#include "runner/supervisor/evidence.h"

/* All that was resolved when the run was planned, so that another directory or environment at the
 * time of the approval changes nothing. It holds the names of variables, never their values. */
int resume_save_request(struct run *run, struct error *err)
{
    const struct plan *plan = run->plan;
    const struct route *route = &plan->route;
    const struct resumption *resumption = run->request->resumption;
    const struct allowance none = {0};
    auto_free char *command = route->own_program ? NULL : words_join(route->argv.items);
    auto_json cJSON *json = json_object();
    json_set_text(json, "worker", route->own_program ? route->name : NULL);
    json_set_text(json, "worker_command", command);
    json_set_text(json, "adapter_command", route->adapter_command);
    json_set_text(json, "planning_protocol", run->request->planning_protocol);
    json_set_text(json, "verify", plan->pin ? plan->pin : "");
    json_set_integer(json, "verify_timeout_ms", plan->verify_timeout_ms);
    json_set_text(json, "diff_base", run->request->diff_base);
    json_set_text(json, "review_of", json_text(plan->reviewed, "task_id", NULL));
    json_set_text(json, "advisories", plan->advisories);
    json_set_flag(json, "minimal", run->request->minimal);
    json_set_flag(json, "fail_on_risk", run->request->fail_on_risk);
    json_set_strings(json, "artifacts", &run->request->artifacts);
    json_set(json, "grants", grants_to_json(&plan->own_grants));
    allowance_to_json(&plan->asked, json_set(json, "asked", json_object()));
    allowance_to_json(resumption ? &resumption->granted : &none,
                      json_set(json, "granted", json_object()));
    allowance_to_json(resumption ? &resumption->remembered : &none,
                      json_set(json, "remembered", json_object()));
    auto_buffer struct buffer text = {0};
    mask_json(&plan->secrets, json_get(json, "worker_command"));
    mask_json(&plan->secrets, json_get(json, "adapter_command"));
    auto_free char *packed = json_pack(json);
    buffer_add_text(&text, packed);
    return evidence_put(run, EVIDENCE_REQUEST, &text, err);
}

static void inherit(const char **member, const cJSON *from, const char *key)
{
    if (!*member)
        *member = json_text(from, key, NULL);
}

void request_inherit(struct request *request, const cJSON *earlier, const cJSON *saved)
{
    request->earlier = earlier;
    request->repo = json_text(earlier, "repo", "");
    inherit(&request->caste, earlier, "caste");
    inherit(&request->ref, earlier, "base");
    inherit(&request->execution_mode, earlier, "execution_mode");
    inherit(&request->diff_base, saved, "diff_base");
    inherit(&request->review_of, saved, "review_of");
    inherit(&request->advisories, saved, "advisories");
    /* A run that had no pin gets the one that the project has now. */
    if (request->resumption || *json_text(saved, "verify", ""))
        inherit(&request->verify, saved, "verify");
    if (!request->worker && !request->worker_command) {
        request->earlier_worker = true;
        inherit(&request->worker, saved, "worker");
        inherit(&request->worker_command, saved, "worker_command");
        inherit(&request->adapter_command, saved, "adapter_command");
        inherit(&request->planning_protocol, saved, "planning_protocol");
        inherit(&request->broker, json_get(earlier, "provider"), "kind");
        inherit(&request->model, json_get(earlier, "provider"), "model");
    }
    if (!request->verify_timeout_ms)
        request->verify_timeout_ms = json_integer(saved, "verify_timeout_ms", 0);
    request->minimal |= json_flag(saved, "minimal");
    request->fail_on_risk |= json_flag(saved, "fail_on_risk");
    if (!request->artifacts.count)
        json_strings(saved, "artifacts", &request->artifacts);
    auto_json cJSON *grants = json_copy(json_get(saved, "grants"));
    json_strings(grants, "carry", &request->earlier_carry);
    cJSON_DeleteItemFromObjectCaseSensitive(grants, "carry");
    grants_from_json(grants, &request->grants);
    request->earlier_allowance = json_get(saved, "asked");
}

static void resumption_free(struct resumption *resumption)
{
    allowance_free(&resumption->granted);
    allowance_free(&resumption->remembered);
}

static void add_approval(struct resumption *resumption, const cJSON *saved, const cJSON *pending)
{
    cleanup(allowance_free) struct allowance wanted = {0};
    allowance_from_json(json_get(pending, "pending"), &wanted);
    strings_free(&wanted.resolve); /* only there to be shown: the run already has them */
    allowance_from_json(json_get(saved, "granted"), &resumption->granted);
    allowance_from_json(json_get(saved, "remembered"), &resumption->remembered);
    allowance_merge(&resumption->granted, &wanted);
    if (resumption->remember)
        allowance_merge(&resumption->remembered, &wanted);
}

cJSON *pipeline_resume(const struct store *store, const cJSON *pending, const char *task_id,
                       const char *actor, bool remember, FILE *progress, struct error *err)
{
    auto_json cJSON *saved = evidence_read_json(pending, EVIDENCE_REQUEST, err);
    auto_json cJSON *task_json = saved ? evidence_read_json(pending, EVIDENCE_TASK, err) : NULL;
    cleanup(task_free) struct task task = {0};
    if (!task_json || task_from_json(task_json, &task, err) < 0) {
        error_fix(err, "this run cannot be resumed: deny it, and start a new one");
        return NULL;
    }
    cleanup(resumption_free) struct resumption resumption = {
        .actor = actor,
        .remember = remember,
        .template = json_text(pending, "template", NULL),
        .setup = json_get(json_get(pending, "pending"), "setup")};
    /* The approval of a set-up is for one tree, and leaves nothing to remember. */
    resumption.remember &= !resumption.setup;
    add_approval(&resumption, saved, pending);

    cleanup(request_free) struct request request = {.instructions = task.instructions,
                                                    .budget = task.budget,
                                                    .progress = progress,
                                                    .resumption = &resumption,
                                                    .extension = {.task_id = task_id}};
    request_inherit(&request, pending, saved);
    return pipeline_run(store, &request, err);
}

int resume_fill_checkpoint(struct run *run, struct error *err)
{
    const cJSON *earlier = run->request->resumption ? run->request->earlier : NULL;
    json_each (artifact, json_get(earlier, "artifacts")) {
        if (!run->task.resume_checkpoint &&
            text_is(path_name(json_text(artifact, "name", "")), path_name(RESUME_CHECKPOINT)) &&
            worker_checkpoint_read(&run->reading, json_text(artifact, "path", ""),
                                   &run->task.resume_checkpoint, err) < 0)
            return error_context(err, "the worker's checkpoint");
    }
    return 0;
}

void resume_fill_task(struct run *run)
{
    const struct resumption *resumption = run->request->resumption;
    const cJSON *earlier = run->request->earlier, *pending = json_get(earlier, "pending");
    struct task *task = &run->task;
    auto_free char *now = clock_text(clock_wall_ms());
    task->resume_of = json_copy_text(earlier, "task_id");
    replace_text(&task->trace_id, json_copy_text(earlier, "trace_id"));
    strings_add_all(&task->approved_hosts, &resumption->granted.network);
    cJSON *verdict = task->approval_verdict = json_object();
    json_set_flag(verdict, "approved", true);
    json_set_text(verdict, "actor", resumption->actor);
    json_set_text(verdict, "ts", now);
    json_set_text(verdict, "action", json_text(pending, "action", NULL));
    json_set_text(verdict, "reason", json_text(pending, "reason", NULL));
    json_set(verdict, "decision", json_copy(json_get(pending, "decision")));
    json_set(verdict, "commands", json_copy(json_get(pending, "shell_commands")));
}

int resume_supersede(struct run *run, struct error *err)
{
    const struct resumption *resumption = run->request->resumption;
    auto_json cJSON *earlier = runs_find(run->store, run->task.resume_of, err);
    if (!earlier)
        return -1;
    if (record_state(earlier) != STATE_PENDING_APPROVAL)
        return error_set(err, "someone else has just decided on run %s",
                         id_short(run->task.resume_of));
    approval_set_verdict(earlier, "granted", &(struct decision){.actor = resumption->actor}, false);
    json_set_text(earlier, "state", state_names[STATE_SUPERSEDED]);
    json_set_text(earlier, "superseded_by", run->task.task_id);

    const cJSON *pending = json_get(earlier, "pending");
    auto_json cJSON *entry = ledger_entry("granted", earlier, resumption->actor);
    json_set_text(entry, "action", json_text(pending, "action", NULL));
    json_set(entry, "network", json_copy(json_get(pending, "network")));
    json_set(entry, "shell_commands", json_copy(json_get(pending, "shell_commands")));
    if (resumption->setup)
        json_set(entry, "network", json_copy(json_get(resumption->setup, "network")));
    json_set_flag(entry, "remembered", resumption->remember);
    json_set_text(entry, "resumed_as", run->task.task_id);
    json_set_text(entry, "outcome", state_names[STATE_RUNNING]);
    return runs_save(run->store, earlier, err) < 0 ? -1 : ledger_append(run->store, entry, err);
}
