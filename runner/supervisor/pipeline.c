/* The one pipeline: request, plan, workspace, worker, capture, re-verification, record. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/id.h"
#include "common/mask.h"
#include "common/places.h"
#include "runner/store/ledger.h"
#include "runner/store/runs.h"
#include "runner/supervisor/evidence.h"

static void write_task(struct run *run)
{
    const struct plan *plan = run->plan;
    run->task = (struct task){
        .task_id = id_new(),
        .trace_id = id_new(),
        .worker_kind = copy_text(plan->caste->name),
        .workspace = copy_text(JOB_WORKSPACE),
        .instructions = copy_text(run->request->instructions),
        .verify_command = plan->pin ? copy_text(plan->pin) : NULL,
        .planning_protocol =
            run->request->planning_protocol ? copy_text(run->request->planning_protocol) : NULL,
        .budget = run->request->budget,
    };
    strings_add_all(&run->task.env_allowlist, &plan->grants.env_allow);
    strings_add_all(&run->task.network, &plan->allowance.network);
    run->task.shell_limited = plan->allowance.shell_limited;
    strings_add_all(&run->task.shell_allowlist, &plan->allowance.shell_allow);
    strings_add_all(&run->task.approved_commands, &plan->allowance.shell_commands);
    if (run->request->resumption)
        resume_fill_task(run);
}

static int acquire_snapshot(struct run *run, struct error *err)
{
    struct snapshot *snapshot = &run->snapshot;
    snapshot->repository = &run->plan->repository;
    snapshot->commit = run->plan->commit;
    run->tree = snapshot->tree = run->plan->tree;
    strings_add_all(&snapshot->hidden, &run->plan->hidden);
    if (job_identity(&snapshot->owner, err) < 0)
        return -1;
    return snapshot_acquire(snapshot, run->store->path, err);
}

/* From here on, a signal cancels the run and leaves a record, rather than killing us. */
static int catch_signals(struct run *run, struct error *err)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&set, SIGHUP);
    if ((run->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK)) < 0)
        return error_errno(err, "cannot watch for signals");
    sigprocmask(SIG_BLOCK, &set, &run->blocked_before);
    return 0;
}

/* A resumed run appears, and the earlier one gives way, together or not at all. */
static int enter_store(struct run *run, struct error *err)
{
    if (!run->request->resumption)
        return run_enter_state(run, STATE_DISPATCHED, err);
    if (store_begin(run->store, err) == 0 && resume_supersede(run, err) == 0 &&
        run_enter_state(run, STATE_DISPATCHED, err) == 0 && store_commit(run->store, err) == 0)
        return 0;
    store_roll_back(run->store);
    tree_remove(AT_FDCWD, run->evidence_path);
    return -1;
}

static void announce(struct run *run)
{
    const struct plan *plan = run->plan;
    run_say(run, "skep: run %s: %s%s%s on %s at %.12s", run->task.task_id, plan->caste->name,
            plan->route.name ? "/" : "", plan->route.name ? plan->route.name : "",
            plan->repository.path, git_id_text(&plan->commit).hex);
    strings_each (note, &plan->notes)
        run_note(run, "%s", note);
    strings_each (note, &run->snapshot.notes)
        run_note(run, "%s", note);
    strings_each (name,
                  run->request->resumption ? &plan->own_grants.env_allow : &(struct strings){0}) {
        if (!getenv(name) && !text_ends(name, "_CMD"))
            run_note(run, "%s is not set where the run was resumed, so the job lacks it", name);
    }
}

static int begin(struct run *run, struct error *err)
{
    if (acquire_snapshot(run, err) < 0 || change_inherit(run, err) < 0 ||
        catch_signals(run, err) < 0)
        return -1;
    write_task(run);
    const char *id = run->task.task_id;
    run->work = runs_work_path(run->store, id);
    run->evidence_path = runs_evidence_path(run->store, id);
    /* The claim comes before the row: a row without one is a run whose supervisor died. */
    if ((run->control = runs_claim(run->store, id, err)) < 0)
        return -1;
    if (directory_make(AT_FDCWD, run->evidence_path, 0700) < 0 ||
        (run->evidence = directory_open(AT_FDCWD, run->evidence_path)) < 0)
        return error_errno(err, "cannot create %s", run->evidence_path);
    run->record = record_new(run);
    run->policy = json_object();
    if (resume_save_request(run, err) < 0 || enter_store(run, err) < 0)
        return -1;
    announce(run);
    return 0;
}

/* The registry decides what a caste hands back, whatever its worker wrote or claimed. */
static void do_job(struct run *run)
{
    cleanup(workspace_destroy) struct workspace workspace = WORKSPACE_NONE;
    auto_error struct error err = {0};
    dispatch_worker(run, &workspace);
    if (workspace.files < 0)
        return;
    if (workspace_check_git(&workspace, &err) < 0)
        run_fail(run, "git_replaced", &err);
    if (run->plan->caste->lands_patch)
        change_capture(run, &workspace);
    collect_made_files(run, &workspace);
    collect_worker_flags(run);
}

/* Whatever the worker made of the refusal, this is why the run ended. */
static void enforce_call_budget(struct run *run)
{
    if (!denials_have(json_get(run->record, "denials"), "limit", PROVIDER_CALLS_LIMIT) ||
        run->cancelled)
        return;
    int64_t most = run->task.budget.max_provider_calls;
    if (run->state != STATE_COMPLETED)
        run_note(run, "%s", json_text(run->record, "summary", ""));
    run->state = STATE_RUNNING;
    run_end(run, STATE_FAILED, "provider_budget",
            "the budget of %" PRId64
            " provider call%s is spent; --budget-max-provider-calls sets it",
            most, plural((size_t)most));
}

static void enforce_strict(struct run *run)
{
    const cJSON *denial = json_first(json_get(run->record, "denials"));
    if (run->plan->grants.strict && denial &&
        (run->state == STATE_COMPLETED || run->state == STATE_PENDING_APPROVAL))
        run_end(run, STATE_FAILED, "strict", "--strict fails the run, as the %s %s was denied",
                json_text(denial, "kind", ""), json_text(denial, "target", ""));
}

static int finish(struct run *run, struct error *err)
{
    if (learn_from_run(run, err) < 0) {
        store_roll_back(run->store);
        run_note(run, "the template could not be saved: %s", err->cause);
        error_clear(err);
    }
    bool lands = autoland_judge(run);
    static const char *const job_named[] = {"changed_files", "risks", "connections"};
    for (size_t i = 0; i < LENGTH(job_named); i++)
        mask_json(&run->plan->secrets, json_get(run->record, job_named[i]));
    auto_free char *now = clock_text(clock_wall_ms());
    json_set_text(run->record, "finished", now);
    json_set_text(run->record, "state", state_names[run->state]);
    if (evidence_seal(run, err) < 0)
        run_fail(run, "supervisor_error", err);
    if (run_enter_state(run, run->state, err) < 0 ||
        ledger_append_ending(run->store, run->record, err) < 0)
        return -1;
    return lands && run->state == STATE_COMPLETED ? autoland(run, err) : 0;
}

static void release(struct run *run)
{
    if (run->work)
        tree_remove(AT_FDCWD, run->work);
    close_at(&run->control);
    if (run->signals >= 0) {
        /* One that came too late to cancel anything must not keep the verdict from the user. */
        struct signalfd_siginfo late;
        while (read(run->signals, &late, sizeof(late)) > 0)
            continue;
        sigprocmask(SIG_SETMASK, &run->blocked_before, NULL);
    }
    close_at(&run->signals);
    close_at(&run->evidence);
    repository_release(&run->objects);
    snapshot_release(&run->snapshot);
    task_free(&run->task);
    json_free(&run->record);
    json_free(&run->policy);
    json_free(&run->result);
    strings_free(&run->hashes);
    strings_free(&run->replay);
    free_at(&run->tree_objects);
    allowance_free(&run->wanted);
    json_free(&run->question);
    strings_free(&run->autoland.rules);
    free_at(&run->autoland.uncovered);
    free_at(&run->work);
    free_at(&run->evidence_path);
}

static void restore_umask(const mode_t *mask)
{
    umask(*mask);
}

cJSON *pipeline_run(const struct store *store, const struct request *request, struct error *err)
{
    /* A job sees the same modes whoever starts it. The state directory keeps them private. */
    cleanup(restore_umask) const mode_t mask = umask(022);
    cleanup(plan_free) struct plan plan = {0};
    if (plan_make(&plan, store, request, err) < 0)
        return NULL;
    cleanup(release) struct run run = {.store = store,
                                       .request = request,
                                       .plan = &plan,
                                       .snapshot = {.lock = -1},
                                       .overlay = plan.overlay,
                                       .evidence = -1,
                                       .control = -1,
                                       .signals = -1};
    if (begin(&run, err) < 0)
        return NULL;
    do_job(&run);
    enforce_call_budget(&run);
    proposal_describe(&run);
    if (!run_notice_cancellation(&run))
        reverify(&run);
    enforce_strict(&run);
    pending_decide(&run);
    proposal_enforce_risks(&run);
    return finish(&run, err) < 0 ? NULL : take(run.record);
}
