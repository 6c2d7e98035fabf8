#include "runner/supervisor/stage.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "common/beneath.h"
#include "common/display.h"
#include "common/file.h"
#include "common/mask.h"
#include "common/path.h"
#include "common/places.h"
#include "runner/supervisor/evidence.h"
#include "runner/supervisor/launch.h"
#include "runner/workspace/storage/copy.h"

#define TICK_MS 50
#define TAIL_LENGTH (4 * KIB)

struct watcher {
    struct run *run;
    struct stage *stage;
    struct launch launch;
    int log;
    int log_error;
    size_t printed;
    struct mask mask;
    struct buffer tail;
    struct display_stream display;
    bool stopped;
};

static void stop(struct watcher *watcher)
{
    if (!watcher->stopped)
        kill(watcher->launch.pid, JOB_STOP_SIGNAL);
    watcher->stopped = true;
}

static void keep_output(struct watcher *watcher, const char *bytes, size_t length)
{
    size_t room = watcher->printed < OUTPUT_LIMIT ? OUTPUT_LIMIT - watcher->printed : 0;
    size_t kept = length < room ? length : room;
    watcher->printed += length;
    if (!watcher->log_error && write_all(watcher->log, bytes, kept) < 0) {
        watcher->log_error = errno;
        stop(watcher);
    }
    if (watcher->printed > OUTPUT_CEILING)
        stop(watcher);
    if (watcher->display.stream && kept)
        display_stream_add(&watcher->display, bytes, kept);
    size_t last = length < TAIL_LENGTH ? length : TAIL_LENGTH;
    buffer_add(&watcher->tail, bytes + length - last, last);
    if (watcher->tail.length > TAIL_LENGTH)
        buffer_drop_front(&watcher->tail, watcher->tail.length - TAIL_LENGTH);
}

/* Returns false when there is nothing to read. */
static bool read_output(struct watcher *watcher)
{
    char block[64 * KIB];
    ssize_t count = read(watcher->launch.output, block, sizeof(block));
    auto_buffer struct buffer masked = {0};
    mask_add(&watcher->mask, block, count > 0 ? (size_t)count : 0, &masked);
    keep_output(watcher, buffer_text(&masked), masked.length);
    return count > 0;
}

/* A signal goes on to the job, which may clean up; `skep cancel` ends it as a timeout would. */
static void obey_cancellation(struct watcher *watcher)
{
    struct run *run = watcher->run;
    struct signalfd_siginfo signal;
    char request;
    if (read(run->signals, &signal, sizeof(signal)) == sizeof(signal))
        kill(watcher->launch.pid, (int)signal.ssi_signo);
    else if (read(run->control, &request, 1) == 1)
        stop(watcher);
    else
        return;
    run->cancelled = true;
}

bool run_notice_cancellation(struct run *run)
{
    struct pollfd fds[] = {{run->signals, POLLIN, 0}, {run->control, POLLIN, 0}};
    if (!run->cancelled && poll(fds, LENGTH(fds), 0) > 0) {
        run->cancelled = true;
        run_end_cancelled(run);
    }
    return run->cancelled;
}

static void watch(struct watcher *watcher)
{
    const struct stage *stage = watcher->stage;
    struct pollfd fds[] = {
        {watcher->launch.report, POLLIN, 0},
        {watcher->launch.output, POLLIN, 0},
        {watcher->run->signals, POLLIN, 0},
        {watcher->run->control, POLLIN, 0},
    };
    while (!fds[0].revents && TEMP_FAILURE_RETRY(poll(fds, LENGTH(fds), TICK_MS)) >= 0) {
        /* Before the output, so that a command is announced above what it prints. */
        if (!fds[0].revents && !watcher->stopped && stage->watch && !stage->watch(stage->context))
            stop(watcher);
        if (fds[1].revents && !read_output(watcher) && (fds[1].revents & POLLHUP))
            fds[1].fd = -1;
        if (fds[2].revents || fds[3].revents)
            obey_cancellation(watcher);
    }
    while (read_output(watcher))
        continue;
    auto_buffer struct buffer rest = {0};
    mask_end(&watcher->mask, &rest);
    keep_output(watcher, buffer_text(&rest), rest.length);
}

static char *last_line(const struct buffer *tail)
{
    auto_free char *text = text_trim(buffer_text(tail));
    const char *line = strrchr(text, '\n');
    return text_headline(line ? line : text, 200);
}

/* The sandbox does not count output, so its report lacks this limit. */
static void report_output(cJSON *report, size_t printed)
{
    if (printed <= OUTPUT_LIMIT)
        return;
    bool endless = printed > OUTPUT_CEILING;
    auto_free char *limit = size_text(endless ? OUTPUT_CEILING : OUTPUT_LIMIT);
    auto_free char *hint = endless
                               ? format("the job printed more than %s; no flag raises this", limit)
                               : format("only the first %s is kept; write more to a file", limit);
    json_append(json_get(report, "denials"), denial_new("limit", "output", 1, hint));
    if (endless)
        json_set_text(report, "ended_by", "output");
}

static cJSON *run_job(struct run *run, struct stage *stage, const struct job *job, int log,
                      struct error *err)
{
    struct watcher watcher = {.run = run,
                              .stage = stage,
                              .log = log,
                              .mask = {.secrets = &run->plan->secrets},
                              .display = {run->request->progress, "  | ", {0}}};
    if (launch_start(&watcher.launch, job, err) < 0)
        return NULL;
    watch(&watcher);
    display_stream_end(&watcher.display);
    replace_text(&stage->last_line, last_line(&watcher.tail));
    replace_text(&stage->tail, copy_text(buffer_text(&watcher.tail)));
    buffer_free(&watcher.tail);
    auto_json cJSON *report = launch_finish(&watcher.launch, err);
    if (report)
        report_output(report, watcher.printed);
    if (!(errno = watcher.log_error))
        return take(report);
    error_errno(err, "cannot write %s/%s", run->evidence_path, stage->log);
    return NULL;
}

int stage_show_tree(const struct run *run, const char *folder, struct workspace *workspace,
                    struct error *err)
{
    if (workspace_create(workspace, &run->snapshot, folder, run->overlay, err) < 0)
        return -1;
    return git_oid_equal(&run->tree, &run->snapshot.tree)
               ? 0
               : workspace_show_tree(workspace, run->tree_objects, &run->tree, err);
}

int stage_make_out(const struct run *run, const char *path, struct error *err)
{
    int folder = mkdir(path, 0700) < 0 || give_to_job(&run->snapshot.owner, AT_FDCWD, path) < 0
                     ? -1
                     : directory_open(AT_FDCWD, path);
    return folder < 0 ? error_errno(err, "cannot prepare %s", path) : folder;
}

static int add_dependencies(const struct run *run, struct workspace *workspace, struct job *job,
                            struct error *err)
{
    if (run->layer && workspace_add_layer(workspace, run->layer, job, err) < 0)
        return -1;
    /* What is verified is the tree, so nothing may cover files that a patch put there. */
    auto_strings struct strings carried = {0};
    bool changed = !git_oid_equal(&run->tree, &run->snapshot.tree);
    strings_each (path, &run->plan->carried) {
        struct tree_stop stop = {0};
        if (changed && tree_follow(change_objects(run), &run->tree, path, &stop, err) < 0)
            return -1;
        if (!stop.mode || path[stop.length])
            strings_add(&carried, path);
    }
    return workspace_carry(workspace, &carried, job, err);
}

/* In a new HOME, even `npm test` looks for a newer npm. That denial would fail --strict, stop
 * automatic landing, and have a failed run ask for the registry. */
static void quieten_npm(const struct run *run, struct job *job)
{
    const char *const directories[] = {"", run->plan->repository.subdirectory};
    for (size_t i = 0; i < LENGTH(directories); i++) {
        auto_free char *manifest =
            format("%s/%s/package.json", run->snapshot.files, directories[i]);
        if (file_exists(AT_FDCWD, manifest))
            strings_add_once(&job->environment, "npm_config_update_notifier=false");
    }
}

static cJSON *attempt(struct run *run, struct stage *stage, struct workspace *workspace, int log,
                      struct error *err)
{
    const struct plan *plan = run->plan;
    auto_free char *folder = path_join(run->work, stage->name);
    if ((stage->make_workspace ? stage->make_workspace(stage->context, workspace, err)
                               : stage_show_tree(run, folder, workspace, err)) < 0)
        return NULL;
    cleanup(job_free) struct job job = {.state_directory = copy_text(run->store->path)};
    strings_add_all(&job.grants.ro, &plan->grants.ro);
    strings_add_all(&job.grants.hide, &plan->grants.hide);
    job.grants.limits = plan->grants.limits;
    job.grants.allow_nested = plan->grants.allow_nested;
    workspace_attach(workspace, &job);
    if (!stage->make_workspace && add_dependencies(run, workspace, &job, err) < 0)
        return NULL;
    if (stage->read_only && workspace_freeze(workspace, &job, err) < 0)
        return NULL;
    replace_text(&job.directory, path_join(JOB_WORKSPACE, plan->repository.subdirectory));
    quieten_npm(run, &job);
    stage->describe(stage->context, &job);
    return run_job(run, stage, &job, log, err);
}

static void record_denial(struct run *run, const struct stage *stage, const cJSON *denial)
{
    const char *kind = json_text(denial, "kind", ""), *grant = json_text(denial, "grant", NULL);
    auto_free char *hint = NULL;
    if (stage->offline && text_is(kind, "network"))
        hint = format("no flag allows this: %s", stage->offline);
    else if (grant && stage->sets_up)
        hint = format("project setup --setup-network %s", grant);
    else if (grant)
        pending_note_denial(run, grant);
    run_add_denial(run, kind, json_text(denial, "target", ""), json_integer(denial, "count", 1),
                   hint ? hint : json_text(denial, "hint", ""));
}

int stage_failure(const struct stage *stage, const cJSON *report, struct error *why)
{
    int64_t status = json_integer(report, "exit_code", EXIT_SANDBOX);
    if (!report || report_error(report, why) < 0)
        return -1;
    if (report_excess(report))
        return error_set(why, "%s", report_excess(report));
    if (status == 0)
        return 0;
    error_set(why, "exit status %" PRId64 "%s%s", status, *stage->last_line ? ": " : "",
              stage->last_line);
    auto_free char *advice = job_advice_for_output(report, stage->tail);
    if (advice)
        error_fix(why, "%s", advice);
    else if (status == EXIT_NOT_FOUND || status == EXIT_CANNOT_RUN)
        error_fix(why, "a program outside the system directories needs --ro PATH");
    return -1;
}

static void record_report(struct run *run, const struct stage *stage, const cJSON *report)
{
    json_each (denial, json_get(report, "denials")) {
        mask_json(&run->plan->secrets, denial);
        record_denial(run, stage, denial);
    }
    json_each (connection, json_get(report, "connections"))
        json_append(json_get(run->record, "connections"), json_copy(connection));
    const char *blind = report_blind_spot(report);
    run->blind |= blind != NULL;
    if (blind && run->plan->grants.strict)
        run_end(run, STATE_FAILED, "strict", "--strict cannot be honoured: %s", blind);
    else if (blind)
        run_note(run, "%s", blind);

    cJSON *usage = json_get(run->record, "usage");
    json_each (figure, json_get(report, "usage")) {
        int64_t before = json_integer(usage, figure->string, 0), now = (int64_t)figure->valuedouble;
        bool peak = text_starts(figure->string, "peak_");
        json_set_integer(usage, figure->string, !peak ? before + now : now > before ? now : before);
    }
    if (!json_get(run->record, "limits"))
        json_set(run->record, "limits", json_copy(json_get(report, "limits")));
    cJSON *policy = json_set(run->policy, stage->name, json_copy(json_get(report, "policy")));
    json_set(policy, "layers", json_copy(json_get(report, "layers")));
}

cJSON *stage_run(struct run *run, struct stage *stage, struct workspace *workspace,
                 struct error *err)
{
    auto_close int log = evidence_create(run, stage->log, err);
    if (log < 0)
        return NULL;
    auto_json cJSON *report = attempt(run, stage, workspace, log, err);
    if (run->overlay && report_failed_at(report, "overlay")) {
        run_note(run, "using a plain copy of the repository, which is slower: %s",
                 json_text(json_get(report, "error"), "cause", ""));
        run->overlay = false;
        json_set_text(run->record, "execution_mode", "workspace");
        json_free(&report);
        workspace_destroy(workspace);
        report = attempt(run, stage, workspace, log, err);
    }
    run->cancelled |= !report && err->number == ECANCELED;
    if (!report || evidence_finish(run, stage->log, log, err) < 0)
        return NULL;
    record_report(run, stage, report);
    return take(report);
}

void stage_free(struct stage *stage)
{
    free_at(&stage->tail);
    free_at(&stage->last_line);
}
