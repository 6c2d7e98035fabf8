/* The change that a run made, as we compute it: its tree, its patch and its risk flags. */
#include <fcntl.h>
#include <string.h>

#include "common/file.h"
#include "common/path.h"
#include "runner/supervisor/evidence.h"
#include "runner/workspace/change/capture.h"
#include "runner/workspace/storage/copy.h"
#include "runner/workspace/storage/lfs.h"

struct objects change_objects(const struct run *run)
{
    return objects_of(&run->snapshot, run->tree_objects);
}

int change_inherit(struct run *run, const cJSON *earlier, struct error *err)
{
    if (!json_get(earlier, "tree"))
        return 0;
    if (git_oid_fromstr(&run->tree, json_text(earlier, "tree", "")) < 0)
        return error_git(err, "the earlier run's record is damaged");
    replace_text(&run->tree_objects,
                 path_join(json_text(earlier, "evidence", ""), EVIDENCE_OBJECTS));
    return 0;
}

/* Inherited edits are captured again like any others, so the run holds all of its own change. */
static int capture(struct run *run, const struct workspace *workspace, const char *directory,
                   git_oid *tree, struct error *err)
{
    auto_strings struct strings skipped = {0};
    run->tree = run->snapshot.tree;
    if (mkdir(directory, 0755) < 0)
        return error_errno(err, "cannot create %s", directory);
    replace_text(&run->tree_objects, copy_text(directory));
    if (capture_tree(workspace, directory, tree, &skipped, err) < 0)
        return -1;
    run_note_skipped(run, &skipped, "git stores no FIFO or socket");
    return 0;
}

int change_advance(struct run *run, const struct workspace *workspace, struct error *err)
{
    auto_free char *directory = format("%s-objects", workspace->folder);
    git_oid tree;
    if (workspace_check_git(workspace, err) < 0 ||
        capture(run, workspace, directory, &tree, err) < 0)
        return -1;
    run->tree = tree;
    return 0;
}

static void record_risks(struct run *run, const struct risks *risks)
{
    array_each (risk, risks)
        run_add_risk(run, risk->kind->name, risk->path, risk->kind->meaning);
}

static void check_claim(struct run *run)
{
    auto_strings struct strings changed = {0};
    cleanup(risks_free) struct risks risks = {0};
    json_strings(run->record, "changed_files", &changed);
    if (run->result)
        risks_compare_claim(&risks, &run->result->changed_files, &changed);
    record_risks(run, &risks);
}

/* The patch itself is never masked: it has to be exactly the change. */
int change_describe(struct run *run, struct objects objects, const git_oid *old, const git_oid *new,
                    struct error *err)
{
    cleanup(patch_summary_free) struct patch_summary summary = {0};
    auto_close int fd = evidence_create(run, EVIDENCE_PATCH, err);
    const struct patch_request request = {
        old,
        new,
        fd,
        .pin = {run->plan->pin, run->plan->repository.subdirectory},
        .secrets = &run->plan->secrets,
        .judges_versions = run->request->auto_approve};
    if (fd < 0 || patch_write(objects, &request, &summary, err) < 0 ||
        evidence_finish(run, EVIDENCE_PATCH, fd, err) < 0)
        return -1;
    array_each (file, &summary.files) {
        if (file->holds_secret)
            run_add_leak(run, file->path);
        autoland_observe(run, file);
    }
    auto_free char *patch = path_join(run->evidence_path, EVIDENCE_PATCH);
    json_set_text(run->record, "patch", patch);
    json_set_strings(run->record, "changed_files", &summary.changed);
    json_set_integer(run->record, "lines_added", summary.added);
    json_set_integer(run->record, "lines_removed", summary.removed);
    record_risks(run, &summary.risks);
    if (file_exists(run->evidence, EVIDENCE_OBJECTS "/" LFS_STORE))
        run_note(run,
                 "the patch has only pointers to the new Git LFS content in %s/" EVIDENCE_OBJECTS
                 "/" LFS_STORE ", which approval adds to the repository",
                 run->evidence_path);
    return 0;
}

/* The very tree that was approved, rather than a second capture of it. */
int change_adopt(struct run *run, struct error *err)
{
    auto_close int theirs = directory_open(AT_FDCWD, run->tree_objects);
    auto_close int ours = -1;
    if (theirs < 0 || mkdirat(run->evidence, EVIDENCE_OBJECTS, 0755) < 0 ||
        (ours = directory_open(run->evidence, EVIDENCE_OBJECTS)) < 0 ||
        copy_directory(&(struct identity){0}, theirs, ours) < 0)
        return error_errno(err, "cannot copy %s", run->tree_objects);
    replace_text(&run->tree_objects, path_join(run->evidence_path, EVIDENCE_OBJECTS));
    if (change_describe(run, change_objects(run), &run->snapshot.tree, &run->tree, err) < 0)
        return -1;
    json_set_text(run->record, "tree", git_id_text(&run->tree).hex);
    return 0;
}

void change_capture(struct run *run, const struct workspace *workspace)
{
    auto_error struct error err = {0};
    const git_oid *base = &run->snapshot.tree;
    git_oid tree;
    auto_free char *directory = path_join(run->evidence_path, EVIDENCE_OBJECTS);
    if (capture(run, workspace, directory, &tree, &err) < 0 ||
        (!git_oid_equal(&tree, base) &&
         change_describe(run, change_objects(run), base, &tree, &err) < 0)) {
        run_notice_cancellation(run);
        error_context(&err, "cannot capture the change");
        run_fail(run, "capture_failed", &err);
        return;
    }
    run->tree = tree;
    if (!git_oid_equal(&tree, base))
        json_set_text(run->record, "tree", git_id_text(&tree).hex);
    check_claim(run);
    if (!json_first(json_get(run->record, "changed_files")) && run->state == STATE_COMPLETED &&
        run->plan->caste->reads != READS_ADVISORIES && !run->request->extension.change_optional)
        run_end(run, STATE_FAILED, "no_change",
                "the worker made no change: the tree is the same as the base, ignored files aside");
}
