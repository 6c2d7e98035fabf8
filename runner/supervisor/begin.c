/* The start of a run: all that comes before its first step. If any of it fails, there is no run. */
#include <fcntl.h>
#include <stdlib.h>

#include "common/file.h"
#include "common/id.h"
#include "common/path.h"
#include "common/places.h"
#include "policy/credential_rules.h"
#include "policy/mentions.h"
#include "policy/typed_secrets.h"
#include "runner/record/shapes.h"
#include "runner/store/runs.h"
#include "runner/store/task.h"
#include "runner/supervisor/delivery/delivery.h"
#include "runner/supervisor/movement.h"
#include "runner/supervisor/plan/repository.h"
#include "runner/supervisor/resume.h"
#include "runner/supervisor/run.h"
#include "runner/supervisor/saved.h"
#include "runner/supervisor/steps/change.h"
#include "runner/supervisor/steps/feedback.h"
#include "runner/supervisor/steps/memory.h"
#include "runner/supervisor/steps/merge.h"
#include "runner/supervisor/steps/session.h"
#include "runner/workspace/storage/copy.h"

/* The caller frees it. */
static char *find_branch(const struct plan *plan)
{
    const struct source *source = &plan->request->source;
    const struct settings *settings = &plan->settings;
    if (plan_verifies_merge(plan))
        return repository_branch_named(&plan->repository, settings->diff_base);
    if (source->earlier && source->kind != SOURCE_RECHECKED)
        return movement_branch(&plan->repository, source->earlier);
    return plan->reviewed ? NULL : copy_or_null(plan->branch);
}

static void describe_origin(struct record *record, const struct plan *plan)
{
    const struct settings *settings = &plan->settings;
    const struct source *source = &plan->request->source;
    source_describe(record, &plan->repository);
    record->ref = copy_text(settings->ref ? settings->ref : "HEAD");
    record->base = copy_text(git_id_text(&plan->commit).hex);
    record->uncommitted = shape_copy_new(&uncommitted_shape, plan->uncommitted);
    record->base_branch = find_branch(plan);
    if (settings->diff_base) {
        record->diff_base = allocate(1, sizeof(*record->diff_base));
        *record->diff_base = (struct diff_base){copy_text(settings->diff_base),
                                                copy_text(git_id_text(&plan->fork.base).hex),
                                                .tip = copy_text(git_id_text(&plan->fork.tip).hex)};
    }
    if (source->kind == SOURCE_RESUMED) {
        record->resume_of = copy_text(source->earlier->task_id);
        record->recheck_of = copy_or_null(source->earlier->recheck_of);
    } else if (source->kind == SOURCE_RECHECKED) {
        record->recheck_of = copy_text(source->earlier->task_id);
    } else if (source->earlier) {
        record->continues = copy_text(source->earlier->task_id);
    }
    record->submitter =
        copy_or_null(source->earlier ? source->earlier->submitter : plan->request->submitter);
    record->trace_id =
        source->kind == SOURCE_RESUMED ? copy_or_null(source->earlier->trace_id) : id_new();
}

/* It may become a commit's subject, where this machine's operator is taken to have written it. */
static char *inherit_title(const struct record *earlier)
{
    return earlier->imported ? mentions_break(earlier->title, " ") : copy_text(earlier->title);
}

static void describe_job(struct record *record, const struct plan *plan)
{
    const struct request *request = plan->request;
    const struct spawn_brief *spawn = request->spawn;
    auto_json cJSON *provider = provider_to_json(&plan->provider);
    record->caste = copy_text(plan->caste->name);
    record->worker = copy_or_null(plan->route.name);
    record->provider = shape_read_new(&provider_use_shape, provider);
    if (plan->agent_config.count)
        strings_add_all(&record->agent_config, &plan->settings.agent_config);
    record->template = copy_or_null(plan->template);
    if (plan->caste->takes_network && !record->recheck_of)
        strings_add_all(&record->credentials, &plan->settings.grants.credentials);
    if (plan->settings.setup.command && caste_runs_project(plan->caste))
        strings_merge(&record->credentials, &plan->project.settings.grants.credentials);
    record->execution_mode =
        copy_text(plan->settings.execution_mode ? plan->settings.execution_mode : "sandbox");
    allowance_describe(&plan->asked, &record->live.question.also_remembered);
    record_set_title(record, request->instructions);
    if (plan->settings.interactive && !*record->title)
        replace_text(&record->title, copy_text(SESSION_TITLE));
    if (record->recheck_of || (record->resume_of && !*record->title))
        replace_text(&record->title, inherit_title(request->source.earlier));
    /* A later try has the same task as the one before, and adds none. */
    bool repeats = request->group && request->group->try_number > 1;
    /* A session with no instructions is named after its files, which this run may change. */
    bool had_task = !text_is_blank(request->source.inherited.instructions);
    if (request->source.earlier)
        delivery_list_tasks(request->source.earlier,
                            request->source.kind == SOURCE_CONTINUED && !repeats && had_task,
                            &record->earlier_tasks);
    if (request->skill)
        record->phase = shape_copy_new(&phase_progress_shape, &request->skill->progress);
    if (spawn) {
        record->spawn = shape_copy_new(&spawn_labels_shape, &spawn->labels);
        record->canned = spawn->canned;
        replace_text(&record->title,
                     format("%s: task %s", spawn->labels.target_role, spawn->labels.task_id));
    }
}

static struct policy_use *policy_use_new(const char *name, const char *sha256, const char *commit)
{
    struct policy_use *use = allocate(1, sizeof(*use));
    *use = (struct policy_use){copy_text(name), copy_or_null(sha256), copy_or_null(commit)};
    return use;
}

static void describe_policies(struct record *record, const struct plan *plan)
{
    const struct policy *policy = &plan->policy;
    const struct buffer *machine = &plan->machine.bytes;
    if (policy->name)
        record->policy = policy_use_new(policy->name, policy->sha256, policy->commit);
    if (machine->length)
        record->machine_policy =
            policy_use_new(MACHINE_POLICY, digest_bytes(machine->data, machine->length).hex, NULL);
}

static struct record *describe_run(const struct store *store, const struct plan *plan)
{
    const struct request *request = plan->request;
    auto_free char *id = request->task_id ? copy_text(request->task_id) : id_new();
    auto_free char *evidence = runs_evidence_path(store, id);
    struct record *record = record_new(id, evidence);
    record->live.secrets = &plan->secrets;
    record->live.progress = request->progress;
    record->group = shape_copy_new(&group_shape, request->group);
    describe_origin(record, plan);
    describe_job(record, plan);
    describe_policies(record, plan);
    return record;
}

static void write_task(struct task *task, const struct record *record, const struct plan *plan)
{
    const struct settings *settings = &plan->settings;
    *task = (struct task){
        .task_id = copy_text(record->task_id),
        .trace_id = copy_or_null(record->trace_id),
        .worker_kind = copy_text(record->caste),
        .workspace = copy_text(JOB_WORKSPACE),
        .working_directory = copy_or_null(record->subdirectory),
        .instructions = copy_text(plan->request->instructions),
        .verify_command = copy_or_null(settings->verify),
        .planning_protocol = copy_or_null(settings->planning_protocol),
        .budget = settings->budget,
        .shell_limited = plan->allowance.shell_limited,
    };
    strings_add_all(&task->env_allowlist, &settings->grants.env_allow);
    strings_add_all(&task->network, &plan->allowance.network);
    if (plan->caste->takes_network)
        credentials_add_hosts(&settings->grants.credentials, &task->network);
    strings_add_all(&task->shell_allowlist, &plan->allowance.shell_allow);
    strings_add_all(&task->approved_commands, &plan->allowance.shell_commands);
}

static int acquire_snapshot(struct site *site, struct error *err)
{
    const struct plan *plan = site->plan;
    struct snapshot *snapshot = &site->snapshot;
    bool from_merge_base = plan->caste->reads == READS_DIFF && plan->settings.diff_base;
    bool merges = plan_verifies_merge(plan);
    snapshot->repository = &plan->repository;
    snapshot->rules = &plan->history;
    snapshot->inspector = site->reading.inspector;
    snapshot->commit = from_merge_base ? plan->fork.base : plan->commit;
    snapshot->tree = from_merge_base ? plan->fork.base_tree : plan->tree;
    if (merges)
        merge_choose_snapshot(site);
    site->tree = snapshot->tree;
    site->base_commit = merges ? plan->fork.tip : snapshot->commit;
    site->base_tree = merges ? plan->fork.tip_tree : snapshot->tree;
    strings_add_all(&snapshot->hidden, &plan->hidden);
    if (job_identity(&snapshot->owner, err) < 0 || snapshot_acquire(snapshot, site->state, err) < 0)
        return -1;
    if (merges)
        merge_lend_objects(site);
    return 0;
}

/* A partial clone may have the commit's trees only once the snapshot has fetched them. */
static int check_subdirectory(const struct site *site, struct error *err)
{
    const struct plan *plan = site->plan;
    if (!*plan->repository.subdirectory)
        return 0;
    if (path_within_any(plan->repository.subdirectory, &plan->hidden)) {
        error_usage(err, "%s is hidden, so no job can work there", plan->repository.name);
        return error_fix(err, "see --hide, here and in the projects of the directories above it");
    }
    /* A reviewer's snapshot is of the merge base, which need not have it yet. */
    bool merges = plan_verifies_merge(plan);
    return tree_check_subdirectory(site_objects(site), &plan->repository,
                                   merges ? &site->snapshot.commit : &plan->commit,
                                   merges ? &site->snapshot.tree : &plan->tree, err);
}

/* Each run has its own copy, as any other may be deleted. */
static int keep_uncommitted(const struct site *site, struct error *err)
{
    const struct loan *loan = repository_loan(&site->plan->repository, &site->plan->commit);
    if (!loan)
        return 0;
    auto_close int from = directory_open(AT_FDCWD, loan->directory);
    auto_close int to = from < 0 || mkdirat(site->evidence.folder, EVIDENCE_UNCOMMITTED, 0755) < 0
                            ? -1
                            : directory_open(site->evidence.folder, EVIDENCE_UNCOMMITTED);
    if (to < 0 || copy_directory(&(struct identity){0}, from, to) < 0)
        return error_errno(err, "cannot copy the uncommitted changes to %s", site->evidence.path);
    return 0;
}

static int open_site(struct site *site, const struct store *store, struct error *err)
{
    const char *id = site->record->task_id;
    const struct source *source = &site->plan->request->source;
    struct cancellation *cancellation = &site->cancellation;
    /* The claim comes first. A row without one is a run whose supervisor died, and a dead one tells
     * the next command to look for what was left half made. */
    int control = runs_claim(store, id, err);
    if (control < 0)
        return -1;
    cancellation_listen(cancellation, control);
    site->work = runs_work_path(store, id);
    site->workspace_kind = text_is(site->record->execution_mode, "sandbox") ? WORKSPACE_OVERLAY
                                                                            : WORKSPACE_NO_OVERLAYS;
    if (acquire_snapshot(site, err) < 0 || check_subdirectory(site, err) < 0 ||
        (source->kind != SOURCE_RECHECKED && change_inherit(site, source->earlier, err) < 0) ||
        cancellation_catch_signals(cancellation, err) < 0)
        return -1;
    site->reading.inspector->cancellations[0] = cancellation->signals;
    site->reading.inspector->cancellations[1] = cancellation->control;
    return evidence_open(&site->evidence, site->record->evidence, &site->plan->secrets, err);
}

/* A run appears together with its name, or with the end of the one that it resumes. */
static int enter_together(const struct store *store, void *context, struct error *err)
{
    const struct site *site = context;
    const struct record *record = site->record;
    const struct request *request = site->plan->request;
    if ((request->name ? runs_name(store, request->name, record->task_id, request->replaces, err)
                       : resume_supersede(store, record, &request->source.resumption, err)) < 0)
        return -1;
    return runs_save(store, record, err);
}

static int enter_store(const struct store *store, struct site *site, struct error *err)
{
    struct record *record = site->record;
    record->state = STATE_DISPATCHED;
    if (!record->resume_of && !site->plan->request->name)
        return runs_save(store, record, err);
    if (record->resume_of && runs_settle(store, record->resume_of, err) < 0)
        return -1;
    return store_transact(store, enter_together, site, err);
}

/* Only for whoever looks before the evidence has it, so a run does not fail here. */
static void show_task(const struct store *store, const struct site *site, const struct task *task)
{
    auto_error struct error unsaved = {0};
    auto_free char *masked = typed_secrets_mask(&site->plan->secrets, task->instructions);
    task_keep(store, site->record->task_id, masked, &unsaved);
}

static void announce(const struct site *site)
{
    const struct plan *plan = site->plan;
    struct record *record = site->record;
    record_say(record, "skep: run %s: %s%s%s on %s at %.12s", record->task_id, record->caste,
               record->worker ? "/" : "", record->worker ? record->worker : "", record->repo,
               record->base);
    if (record->uncommitted)
        record_say(record, "skep: that is a commit of your uncommitted changes, in %zu file%s",
                   record->uncommitted->files.count, plural(record->uncommitted->files.count));
    if (plan_verifies_merge(plan))
        record_say(record, "skep: merging it into %s at %.12s",
                   revision_short_name(record->diff_base->ref), record->diff_base->tip);
    if (record->policy)
        record_say(record, "skep: under the policy %s (sha256 %.12s)", record->policy->name,
                   record->policy->sha256);
    if (plan->request->progress_leaves && plan->settings.held_out) {
        record_say(record, "skep: some tests are held out, so the job's output is not shown");
        record->live.progress = NULL;
    }
    strings_each (note, &plan->notes)
        record_note(record, "%s", note);
    strings_each (note, &site->snapshot.notes)
        record_note(record, "%s", note);
    strings_each (name, &plan->given.grants.env_allow) {
        if (!getenv(name) && !text_ends(name, "_CMD"))
            record_note(record, "%s is not set%s, so the job lacks it", name,
                        record->resume_of ? " where the run was resumed" : "");
    }
}

int run_begin(struct run *run, struct error *err)
{
    struct site *site = &run->site;
    const struct plan *plan = site->plan;
    struct task *task = &run->briefing.task;
    site->record = describe_run(run->store, plan);
    write_task(task, site->record, plan);
    if (open_site(site, run->store, err) < 0 || keep_uncommitted(site, err) < 0 ||
        memory_supply(site, run->store, task, err) < 0 ||
        feedback_supply(site, &run->briefing.environment, err) < 0 ||
        resume_fill_task(task, &plan->request->source, &site->reading, err) < 0 ||
        saved_write(&site->evidence, plan, err) < 0 || enter_store(run->store, site, err) < 0)
        return -1;
    show_task(run->store, site, task);
    announce(site);
    return 0;
}

int run_begin_unrecorded(struct run *run, struct error *err)
{
    struct site *site = &run->site;
    site->record = describe_run(run->store, site->plan);
    auto_free char *work = runs_work_path(run->store, site->record->task_id);
    replace_text(&site->record->evidence, path_join(work, "evidence"));
    return open_site(site, run->store, err);
}
