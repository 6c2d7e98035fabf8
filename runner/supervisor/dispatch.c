/* The worker's stage: hands it the task, follows it, and decides how it ended. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "common/clock.h"
#include "common/contract/message.h"
#include "common/file.h"
#include "common/path.h"
#include "common/places.h"
#include "runner/supervisor/events.h"
#include "runner/supervisor/evidence.h"
#include "runner/supervisor/stage.h"
#include "runner/workspace/storage/copy.h"

#define JOB_TASK JOB_ROOT "/task.json"

/* Looking for uncommitted changes in a large checkout takes longer than a short run. */
#define LARGE_CHECKOUT_DELAY_MS 300

struct dispatch {
    struct run *run;
    const struct workspace *workspace;
    struct events events;
    char *out; /* the folder for the result */
    struct error fault;
    bool heartbeat_lost;
    int64_t dirty_check_due; /* 0 once it is done */
};

static void describe_job(void *context, struct job *job)
{
    static const char *const arguments[] = {"--headless", "--task-file", JOB_TASK, "--out",
                                            JOB_OUT "/" EVIDENCE_RESULT};
    struct dispatch *dispatch = context;
    const struct run *run = dispatch->run;
    const struct route *route = &run->plan->route;
    strings_add_all(&job->argv, &route->argv);
    for (size_t i = 0; i < LENGTH(arguments); i++)
        strings_add(&job->argv, arguments[i]);
    strings_add_all(&job->grants.ro, &route->programs);
    strings_add_all(&job->grants.env_allow, &run->plan->grants.env_allow);
    strings_add_all(&job->grants.network, &run->plan->allowance.network);
    strings_add_all(&job->grants.resolve, &run->plan->allowance.resolve);
    strings_add_all(&job->environment, &route->environment);
    auto_json cJSON *provider = provider_to_json(&run->plan->provider);
    provider_from_json(provider, &job->provider);
    replace_text(&job->directory, copy_text(JOB_WORKSPACE));
    job->most_calls = run->task.budget.max_provider_calls;
    job->timeout_ms = run->task.budget.wall_clock_seconds * 1000;

    auto_free char *task = path_join(run->evidence_path, EVIDENCE_TASK);
    job_attach(job, task, JOB_TASK);
    input_attach(run, job);
    audit_attach(run, job);
    job_attach(job, dispatch->out, JOB_OUT)->writable = true;
    if (route->own_program)
        job_attach(job, route->own_program, route->argv.items[0])->borrowed = true;
    const struct extension *extension = &run->request->extension;
    if (extension->environment)
        strings_add_all(&job->environment, extension->environment);
    if (extension->describe_worker)
        extension->describe_worker(run, job, extension->context);
    /* Making a plain copy of a large repository is no silence of the worker's. */
    dispatch->events.last_arrival_ms = clock_steady_ms();
}

static void note_uncommitted(struct dispatch *dispatch, bool look)
{
    struct run *run = dispatch->run;
    int dirty = look ? repository_is_dirty(&run->plan->repository) : -1;
    dispatch->dirty_check_due = 0;
    if (dirty)
        run_note(run, "%s left out: the job starts from the commit %.12s",
                 dirty > 0 ? "the checkout has uncommitted changes, which are"
                           : "any uncommitted changes in the checkout are",
                 git_id_text(&run->plan->commit).hex);
}

static bool watch_worker(void *context)
{
    struct dispatch *dispatch = context;
    if (dispatch->dirty_check_due && clock_steady_ms() >= dispatch->dirty_check_due)
        note_uncommitted(dispatch, true);
    if (events_poll(&dispatch->events, dispatch->workspace->files, &dispatch->fault) < 0)
        return false;
    dispatch->heartbeat_lost =
        clock_steady_ms() - dispatch->events.last_arrival_ms > HEARTBEAT_LOST_MS;
    return !dispatch->heartbeat_lost;
}

static int prepare(struct dispatch *dispatch, struct error *err)
{
    struct run *run = dispatch->run;
    if (events_open(&dispatch->events, run, err) < 0)
        return -1;
    dispatch->out = path_join(run->work, "out");
    auto_close int out = stage_make_out(run, dispatch->out, err);
    if (out < 0)
        return -1;
    if (fchmodat(run->evidence, EVIDENCE_TASK, 0644, 0) < 0)
        return error_errno(err, "cannot show the task to the job");
    bool small = repository_is_small(&run->plan->repository);
    if (!run->request->ref && !run->request->review_of)
        dispatch->dirty_check_due = clock_steady_ms() + (small ? 0 : LARGE_CHECKOUT_DELAY_MS);
    return run_enter_state(run, STATE_RUNNING, err);
}

/* Ends the run if the worker did not get to end it itself. */
static bool judge_interruption(struct dispatch *dispatch, const cJSON *report,
                               const char *last_line)
{
    struct run *run = dispatch->run;
    auto_error struct error err = {0};
    if (run->cancelled) {
        run_end_cancelled(run);
    } else if (report_error(report, &err) < 0) {
        run_fail(run, report_failed_at(report, "exec") ? "worker_not_started" : "sandbox_failed",
                 &err);
    } else if (report_excess(report)) {
        run_end(run, STATE_FAILED, "limit_exceeded", "%s", report_excess(report));
    } else if (dispatch->fault.number == EPROTONOSUPPORT) {
        run_end(run, STATE_REJECTED, "version_skew", "%s", dispatch->fault.cause);
    } else if (dispatch->fault.cause) {
        run_fail(run, "invalid_events", &dispatch->fault);
    } else if (dispatch->heartbeat_lost) {
        run_end(run, STATE_WORKER_TIMEOUT, "heartbeat_lost",
                "the worker sent no event for %d s; a program that does not speak the worker "
                "contract runs with --worker shell",
                HEARTBEAT_LOST_MS / 1000);
    } else if (json_flag(report, "timed_out")) {
        run_end(run, STATE_WORKER_TIMEOUT, "wall_clock_exceeded",
                "the wall clock of %" PRId64 " s is spent; --budget-wall-clock sets it",
                run->task.budget.wall_clock_seconds);
        run_add_denial(run, "limit", "wall_clock", 1, "--budget-wall-clock SECONDS");
    } else if (!dispatch->events.terminated && !dispatch->events.rejected.seq) {
        run_end(run, STATE_WORKER_CRASHED, "process_exit_without_terminal",
                "the worker exited with status %" PRId64 " and no terminal event%s%s",
                json_integer(report, "exit_code", 0), *last_line ? "; its last output: " : "",
                last_line);
    } else {
        return false;
    }
    return true;
}

static int judge(struct dispatch *dispatch, const cJSON *report, const char *last_line,
                 struct error *err)
{
    struct run *run = dispatch->run;
    struct events *events = &dispatch->events;
    int exit_code = (int)json_integer(report, "exit_code", -1);
    if (!dispatch->fault.cause)
        events_poll(events, dispatch->workspace->files, &dispatch->fault);
    if (judge_interruption(dispatch, report, last_line))
        return events_synthesize(events, exit_code, err);

    strings_add_all(&run->replay, &events->verified.verify_commands);
    auto_close int out = open(dispatch->out, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (events->rejected.seq && !file_exists(out, EVIDENCE_RESULT)) {
        const char *why = events->rejected.rejection, *range = events->rejected.supported_range;
        run_end(run, STATE_REJECTED, "worker_rejected", "%s%s%s%s",
                why ? why : "the worker rejected the task", range ? " (it supports contract " : "",
                range ? range : "", range ? ", and skep speaks " CONTRACT_VERSION ")" : "");
    } else {
        collect_result(run, &events->reader, dispatch->workspace, out, exit_code);
    }
    return 0;
}

/* A worker cannot see what the operator has, and so cannot name the grant that it lacks. */
static void note_hidden_command(struct run *run, const cJSON *report, const char *output_tail)
{
    const char *claim = json_text(json_get(run->record, "verification"), "outcome", NULL);
    bool failed = run->state == STATE_FAILED || run->state == STATE_WORKER_CRASHED;
    if (run->cancelled || json_get(report, "error") ||
        !(failed || outcome_named(claim) == OUTCOME_UNAVAILABLE))
        return;
    auto_free char *said = format("%s\n%s", output_tail, json_text(run->record, "summary", ""));
    auto_free char *advice = job_advice_for_output(report, said);
    if (advice)
        run_note(run, "%s", advice);
}

static int follow_worker(struct dispatch *dispatch, struct workspace *workspace, struct error *err)
{
    struct run *run = dispatch->run;
    const struct caste *caste = run->plan->caste;
    auto_free char *offline =
        caste->takes_network ? NULL : format("the %s caste never has a network", caste->name);
    cleanup(stage_free) struct stage stage = {"worker",
                                              EVIDENCE_OUTPUT,
                                              describe_job,
                                              watch_worker,
                                              dispatch,
                                              .offline = offline,
                                              .read_only = run->request->extension.read_only};
    auto_json cJSON *report = stage_run(run, &stage, workspace, err);
    if (dispatch->dirty_check_due)
        note_uncommitted(dispatch, repository_is_small(&run->plan->repository));
    /* Without a report, some process of the job may still be writing. */
    if (!report)
        workspace_destroy(workspace);
    if (!report || judge(dispatch, report, stage.last_line, err) < 0)
        return -1;
    note_hidden_command(run, report, stage.tail);
    return events_finish(&dispatch->events, err);
}

void dispatch_worker(struct run *run, struct workspace *workspace)
{
    struct dispatch dispatch = {
        .run = run, .workspace = workspace, .events = {.log = -1, .copy = -1}};
    auto_error struct error err = {0};
    if (prepare(&dispatch, &err) < 0 || follow_worker(&dispatch, workspace, &err) < 0) {
        if (run->cancelled)
            run_end_cancelled(run);
        else
            run_fail(run, "supervisor_error", &err);
    }
    events_free(&dispatch.events);
    free_at(&dispatch.out);
    error_clear(&dispatch.fault);
}
