/* Taking in what a worker left: its result, checked, and its artifacts, hashed as they are copied.
 */
#include <errno.h>
#include <string.h>
#include <strings.h>

#include "common/beneath.h"
#include "common/contract/message.h"
#include "common/mask.h"
#include "common/path.h"
#include "policy/landing.h"
#include "runner/supervisor/evidence.h"

#define MOST_ARTIFACTS 1000
#define ARTIFACTS_LIMIT (2 * GIB)
#define MOST_WORKER_FLAGS 20

static int check_artifact_path(const char *path, struct error *err)
{
    auto_strings struct strings steps = {0};
    strings_split(&steps, path, '/');
    if (*path == '/' || strings_has(&steps, ".."))
        return error_set(err, "%s is not a path inside the workspace", path);
    strings_each (step, &steps) {
        if (!text_is(step, ".") && !git_name_is_valid(step, GIT_FILEMODE_BLOB))
            return error_set(err, "%s lies in a .git", path);
    }
    return steps.count ? 0 : error_set(err, "its path is empty");
}

/* Gives the artifact's entry in the record. One that is already kept is not kept twice. */
static const cJSON *keep_artifact(struct run *run, const struct workspace *workspace,
                                  const char *kind, const char *given, struct error *err)
{
    if (check_artifact_path(given, err) < 0)
        return NULL;
    auto_free char *path = path_tidy(given);
    cJSON *artifacts = json_get(run->record, "artifacts");
    size_t total = 0;
    json_each (kept, artifacts) {
        if (text_is(json_text(kept, "name", NULL), path))
            return kept;
        total += (size_t)json_integer(kept, "size", 0);
    }
    struct stat status;
    auto_close int fd = workspace_open(workspace, path, ARTIFACTS_LIMIT, &status, err);
    if (fd < 0)
        return NULL;
    if (json_count(artifacts) >= MOST_ARTIFACTS ||
        total + (size_t)status.st_size > ARTIFACTS_LIMIT) {
        auto_free char *limit = size_text(ARTIFACTS_LIMIT);
        error_set(err, "at %s, the artifacts pass the limit of %d files or %s", path,
                  MOST_ARTIFACTS, limit);
        return NULL;
    }
    const char *inner = path_within(path, ARTIFACTS_DIRECTORY);
    auto_free char *name =
        inner && *inner ? path_join("artifacts", inner) : path_join("files", path);
    auto_free char *own_log = task_events_path(&run->task);
    auto_free char *copy = path_join(run->evidence_path, name);
    struct copied copied;
    if (evidence_copy(run, name, fd, &copied, err) < 0)
        return NULL;
    /* The event log is output, in which a secret is only masked. */
    if (copied.masked && !text_is(path, own_log))
        run_add_leak(run, path);
    cJSON *artifact = json_append(artifacts, json_object());
    json_set_text(artifact, "kind", kind);
    json_set_text(artifact, "name", path);
    json_set_text(artifact, "path", copy);
    json_set_text(artifact, "sha256", copied.kept.hex);
    if (copied.masked)
        json_set_text(artifact, "unmasked_sha256", copied.original.hex);
    json_set_integer(artifact, "size", (int64_t)copied.size);
    return artifact;
}

static int keep_declared(struct run *run, const struct workspace *workspace,
                         const struct worker_result *result, struct error *err)
{
    if (result->artifacts.count > MOST_ARTIFACTS)
        return error_set(err, "there are more than %d", MOST_ARTIFACTS);
    array_each (item, &result->artifacts) {
        const char *path = item->path, *claimed = item->sha256;
        const cJSON *kept = keep_artifact(run, workspace, item->kind, path, err);
        if (!kept)
            return -1;
        const char *actual = json_text(kept, "unmasked_sha256", json_text(kept, "sha256", ""));
        if (strcasecmp(actual, claimed) != 0)
            return error_set(err, "%s has the SHA-256 %s, but the result says %.64s", path, actual,
                             claimed);
    }
    return 0;
}

static struct worker_result *read_result(struct run *run, struct worker_reader *reader, int out,
                                         struct error *err)
{
    auto_buffer struct buffer raw = {0};
    auto_buffer struct buffer text = {0};
    struct mask mask = {.secrets = &run->plan->secrets};
    if (read_regular(out, EVIDENCE_RESULT, RESULT_LIMIT, &raw, err) < 0)
        return NULL;
    mask_add(&mask, buffer_text(&raw), raw.length, &text);
    mask_end(&mask, &text);
    if (evidence_put(run, EVIDENCE_RESULT, &text, err) < 0)
        return NULL;
    return worker_read_result(reader, &raw, err);
}

static void record_claims(struct run *run, const struct worker_result *result)
{
    cJSON *claim = json_get(run->record, "verification"), *usage = json_get(run->record, "usage");
    json_set_text(claim, "outcome", outcome_names[result->outcome]);
    json_set_text(claim, "details", result->details);
    for (size_t i = 0; i < WORKER_FIGURES; i++) {
        /* What the broker counted stands. */
        if (result->usage[i].given && !json_get(usage, worker_figure_names[i]))
            json_set_number(usage, worker_figure_names[i], result->usage[i].value);
    }
    /* An older worker names its checks only by their purpose. */
    if (!run->replay.count)
        strings_add_all(&run->replay, &result->verify_commands);
}

void collect_worker_flags(struct run *run)
{
    size_t count = 0;
    if (!run->result)
        return;
    strings_each (flag, &run->result->risk_flags) {
        auto_free char *name = text_headline(flag, 100);
        run_add_risk(run, ++count > MOST_WORKER_FLAGS ? "more_worker_flags" : name, NULL,
                     "reported by the worker");
    }
}

void collect_result(struct run *run, struct worker_reader *reader,
                    const struct workspace *workspace, int out, int exit_code)
{
    auto_error struct error err = {0};
    cleanup(worker_result_free) struct worker_result *result = read_result(run, reader, out, &err);
    if (!result && inspector_failed(&err)) {
        error_context(&err, "the worker's result");
        run_fail(run, "invalid_result", &err);
        return;
    }
    if (!result) {
        bool skew = err.number == EPROTONOSUPPORT;
        run_end(run, skew ? STATE_REJECTED : STATE_FAILED, skew ? "version_skew" : "invalid_result",
                "the worker's result: %s", err.cause);
        return;
    }
    enum state state = result->state;
    /* Code that our worker runs can write the result file, but cannot choose its exit status. */
    if (run->plan->route.own_program && exit_code != state_exit_code(state)) {
        run_end(run, STATE_FAILED, "invalid_result",
                "the worker's result says %s, but it exited with status %d", state_names[state],
                exit_code);
        return;
    }
    if (keep_declared(run, workspace, result, &err) < 0) {
        error_context(&err, "the worker's artifacts");
        run_fail(run, "invalid_artifact", &err);
        return;
    }
    record_claims(run, result);
    run_end(run, state, state == STATE_COMPLETED ? NULL : "worker_reported", "%s", result->summary);
    run->result = take(result);
}

static void note_unmatched(struct run *run, const struct strings *made)
{
    strings_each (pattern, &run->request->artifacts) {
        bool matched = false;
        strings_each (path, made)
            matched |= landing_pattern_matches(pattern, path);
        if (!matched)
            run_note(run, "--artifact %s matches no file that the job made", pattern);
    }
}

void collect_made_files(struct run *run, const struct workspace *workspace)
{
    auto_error struct error err = {0};
    auto_error struct error unlisted = {0};
    auto_strings struct strings made = {0};
    auto_strings struct strings skipped = {0};
    const struct strings *patterns = &run->request->artifacts;
    bool all = run->plan->caste->returns_files;
    if (!all && !patterns->count)
        return;
    /* Even past a limit, what was found up to there is kept. */
    workspace_list_written(workspace, all ? NULL : patterns, MOST_ARTIFACTS, &made, &skipped,
                           &unlisted);
    strings_each (path, &made) {
        if (!keep_artifact(run, workspace, "file", path, &err))
            break;
    }
    struct error *failure = unlisted.cause ? &unlisted : &err;
    if (failure->cause) {
        error_context(failure, "cannot keep the job's files");
        run_fail(run, "invalid_artifact", failure);
    } else {
        note_unmatched(run, &made);
    }
    run_note_skipped(run, &skipped, "only regular files come back");
}
