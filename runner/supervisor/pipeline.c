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
#include "common/path.h"
#include "common/places.h"
#include "runner/store/runs.h"
#include "runner/supervisor/evidence.h"
#include "runner/workspace/storage/cache.h"

static void write_task(struct run *run)
{
    const struct plan *plan = run->plan;
    const char *given_id = run->request->extension.task_id;
    run->task = (struct task){
        .task_id = given_id ? copy_text(given_id) : id_new(),
        .trace_id = id_new(),
        .worker_kind = copy_text(plan->caste->name),
        .workspace = copy_text(JOB_WORKSPACE),
        .working_directory =
            *plan->repository.subdirectory ? copy_text(plan->repository.subdirectory) : NULL,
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
    snapshot->inspector = run->inspector;
    bool from_merge_base = run->plan->caste->reads == READS_DIFF && run->request->diff_base;
    snapshot->commit = from_merge_base ? run->plan->merge_base : run->plan->commit;
    run->tree = snapshot->tree = from_merge_base ? run->plan->merge_base_tree : run->plan->tree;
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
    run->inspector->cancellations[0] = run->signals;
    run->inspector->cancellations[1] = run->control;
    return 0;
}

/* A run appears together with its name, or with the end of the one that it resumes. */
static int enter_store(struct run *run, struct error *err)
{
    const char *name = run->request->extension.name, *renames = run->request->extension.renames;
    if (!run->request->resumption && !name)
        return run_enter_state(run, STATE_DISPATCHED, err);
    if (store_begin(run->store, err) == 0 &&
        (name ? runs_name(run->store, name, run->task.task_id, renames, err)
              : resume_supersede(run, err)) == 0 &&
        run_enter_state(run, STATE_DISPATCHED, err) == 0 && store_commit(run->store, err) == 0)
        return 0;
    store_roll_back(run->store);
    return -1;
}

static void announce(struct run *run)
{
    const struct plan *plan = run->plan;
    run_say(run, "skep: run %s: %s%s%s on %s at %.12s", run->task.task_id, plan->caste->name,
            plan->route.name ? "/" : "", plan->route.name ? plan->route.name : "",
            plan->repository.name, git_id_text(&plan->commit).hex);
    strings_each (note, &plan->notes)
        run_note(run, "%s", note);
    strings_each (note, &run->snapshot.notes)
        run_note(run, "%s", note);
    strings_each (name, &plan->own_grants.env_allow) {
        if (!getenv(name) && !text_ends(name, "_CMD"))
            run_note(run, "%s is not set%s, so the job lacks it", name,
                     run->request->resumption ? " where the run was resumed" : "");
    }
}

/* A partial clone may have the commit's trees only once the snapshot has fetched them. */
static int check_subdirectory(const struct run *run, struct error *err)
{
    const struct plan *plan = run->plan;
    if (!*plan->repository.subdirectory)
        return 0;
    if (path_within_any(plan->repository.subdirectory, &plan->hidden)) {
        error_usage(err, "%s is hidden, so no job can work there", plan->repository.name);
        return error_fix(err, "see --hide, here and in the projects of the directories above it");
    }
    return tree_check_subdirectory(change_objects(run), &plan->repository, &plan->commit,
                                   &plan->tree, err);
}

static int begin(struct run *run, struct error *err)
{
    write_task(run);
    const char *id = run->task.task_id;
    /* The claim comes first. A row without one is a run whose supervisor died, and a dead one tells
     * the next command to look for what was left half made. */
    if ((run->control = runs_claim(run->store, id, err)) < 0)
        return -1;
    run->work = runs_work_path(run->store, id);
    run->evidence_path = runs_evidence_path(run->store, id);
    if (acquire_snapshot(run, err) < 0 || check_subdirectory(run, err) < 0 ||
        change_inherit(run, run->request->earlier, err) < 0 || catch_signals(run, err) < 0)
        return -1;
    if (directory_make(AT_FDCWD, run->evidence_path, 0700) < 0 ||
        (run->evidence = directory_open(AT_FDCWD, run->evidence_path)) < 0)
        return error_errno(err, "cannot create %s", run->evidence_path);
    run->record = record_new(run);
    run->policy = json_object();
    if (memory_supply(run, err) < 0 || resume_fill_checkpoint(run, err) < 0)
        return -1;
    if (resume_save_request(run, err) < 0 || enter_store(run, err) < 0)
        return -1;
    announce(run);
    return 0;
}

/* All that comes before the worker. Returns false if it ended the run. */
static bool prepare(struct run *run)
{
    const struct extension *extension = &run->request->extension;
    if (!reviewed_prepare(run) ||
        !(audit_made_patch(run) ? audit_prepare(run) : setup_for_base(run)))
        return false;
    if (extension->before_worker)
        extension->before_worker(run, extension->context);
    return !state_is_final(run->state);
}

static bool store_task(struct run *run)
{
    auto_error struct error err = {0};
    auto_json cJSON *task = task_to_json(&run->task);
    if (evidence_put_json(run, EVIDENCE_TASK, task, &err) == 0)
        return true;
    run_fail(run, "supervisor_error", &err);
    return false;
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
    if (run->plan->caste->lands_patch && !run->request->extension.no_patch)
        change_capture(run, &workspace);
    collect_made_files(run, &workspace);
    collect_worker_flags(run);
    if (run->request->extension.after_worker)
        run->request->extension.after_worker(run, run->request->extension.context);
}

static void work(struct run *run)
{
    const struct request *request = run->request;
    const cJSON *held =
        request->resumption ? request->resumption->setup : request->extension.adopted;
    bool ready = held || prepare(run);
    if (!store_task(run) || !ready)
        return;
    if (held)
        adopt_work(run, held);
    else
        do_job(run);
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
    json_set_text(run->record, "state", state_names[run->state]);
    if (runs_end(run->store, run->record, err) < 0)
        return -1;
    return lands && run->state == STATE_COMPLETED ? autoland(run, err) : 0;
}

static void release(struct run *run)
{
    snapshot_release(&run->snapshot);
    if (run->work && run->state != STATE_COMPLETED) {
        runs_drop_unstored(run->store, run->task.task_id);
        cache_drop_unfinished(run->store->path);
    }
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
    task_free(&run->task);
    json_free(&run->record);
    json_free(&run->policy);
    worker_result_free(&run->result);
    strings_free(&run->hashes);
    strings_free(&run->inputs);
    strings_free(&run->replay);
    free_at(&run->tree_objects);
    allowance_free(&run->wanted);
    worker_question_free(&run->question);
    json_free(&run->held_setup);
    free_at(&run->layer);
    close_at(&run->layer_lock);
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
    cleanup(restore_umask) __attribute__((unused)) const mode_t mask = umask(022);
    cleanup(inspector_stop) struct inspector inspector = INSPECTOR_NONE;
    cleanup(plan_free) struct plan plan = {0};
    if (inspector_start(&inspector, err) < 0)
        return NULL;
    /* An earlier run's evidence supplies the pin, the grants and the edits. */
    if ((request->earlier && seal_require(request->earlier, err) < 0) ||
        plan_make(&plan, store, request, &inspector, err) < 0 ||
        (plan.reviewed && seal_require(plan.reviewed, err) < 0))
        return NULL;
    inspector.limits = plan.grants.limits;
    cleanup(release) struct run run = {.store = store,
                                       .request = request,
                                       .plan = &plan,
                                       .inspector = &inspector,
                                       .reading = {&inspector, &plan.secrets},
                                       .snapshot = {.lock = -1},
                                       .overlay = plan.overlay,
                                       .layer_lock = -1,
                                       .evidence = -1,
                                       .control = -1,
                                       .signals = -1};
    if (begin(&run, err) < 0)
        return NULL;
    work(&run);
    enforce_call_budget(&run);
    proposal_describe(&run);
    if (!run_notice_cancellation(&run))
        reverify(&run);
    setup_advise(&run);
    enforce_strict(&run);
    pending_decide(&run);
    proposal_enforce_risks(&run);
    memory_collect(&run);
    return finish(&run, err) < 0 ? NULL : take(run.record);
}
