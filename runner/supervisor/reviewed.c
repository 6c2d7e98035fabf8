/* The diff that a reviewer is given. Its repository is at the baseline, and its workspace shows the
 * tree under review, so that git inside tells the same story. */
#include <fcntl.h>

#include "common/contract/inputs.h"
#include "common/file.h"
#include "common/path.h"
#include "runner/supervisor/evidence.h"
#include "runner/workspace/change/patch.h"

static int show_commit(struct run *run, struct error *err)
{
    const struct plan *plan = run->plan;
    auto_free char *fetched = path_join(run->work, "reviewed");
    if (repository_fetch_missing(&plan->repository, &plan->commit, fetched, err) < 0)
        return -1;
    if (directory_make(AT_FDCWD, fetched, 0755) < 0)
        return error_errno(err, "cannot create %s", fetched);
    run->tree = plan->tree;
    replace_text(&run->tree_objects, take(fetched));
    return 0;
}

static int write_diff(struct run *run, struct error *err)
{
    cleanup(patch_summary_free) struct patch_summary summary = {0};
    auto_close int fd = evidence_create(run, INPUT_DIFF, err);
    const struct patch_request request = {&run->snapshot.tree, &run->tree, fd,
                                          .hidden = &run->plan->hidden};
    if (fd < 0 || patch_write(change_objects(run), &request, &summary, err) < 0 ||
        evidence_finish(run, INPUT_DIFF, fd, err) < 0)
        return -1;
    run_note_skipped(run, &summary.skipped, "--hide keeps it from the reviewer");
    json_set_strings(json_get(run->record, "reviewed"), "files", &summary.changed);
    return summary.changed.count ? input_offer(run, INPUT_DIFF, err) : 0;
}

static int prepare(struct run *run, struct error *err)
{
    const cJSON *other = run->plan->reviewed;
    const char *target = run->request->diff_base;
    cJSON *reviewed = json_set(run->record, "reviewed", json_object());
    json_set_text(reviewed, "run", json_text(other, "task_id", NULL));
    json_set(reviewed, "files", json_list());
    if ((target ? show_commit(run, err) : change_inherit(run, other, err)) < 0)
        return -1;
    if (!git_oid_equal(&run->tree, &run->snapshot.tree))
        return write_diff(run, err);
    run_note(run, "the diff is empty: %s",
             target  ? "the commit changes nothing since the merge base"
             : other ? "that run made no change"
                     : "choose one with --diff-base REF or --review-of ID");
    return 0;
}

bool reviewed_prepare(struct run *run)
{
    auto_error struct error err = {0};
    if (run->plan->caste->reads != READS_DIFF || prepare(run, &err) == 0)
        return true;
    run_notice_cancellation(run);
    error_context(&err, "cannot make the diff to review");
    run_fail(run, "diff_failed", &err);
    return false;
}
