/* The change that a run made, as we compute it: its tree, its patch and its risk flags. */
#include <fcntl.h>
#include <string.h>

#include "common/mask.h"
#include "common/path.h"
#include "runner/supervisor/evidence.h"
#include "runner/workspace/capture.h"
#include "runner/workspace/objects.h"
#include "runner/workspace/patch.h"

/* Makes `objects` read the snapshot's objects and those in `directory`, which this takes over. */
static int read_objects_from(struct run *run, char *directory, struct error *err)
{
    auto_strings struct strings directories = {0};
    replace_text(&run->tree_objects, directory);
    strings_add(&directories, directory);
    strings_add_all(&directories, &run->snapshot.objects);
    repository_release(&run->objects);
    return objects_open(&run->objects, &directories, err);
}

int change_inherit(struct run *run, struct error *err)
{
    const cJSON *earlier = run->request->earlier;
    if (!json_get(earlier, "tree"))
        return 0;
    if (git_oid_fromstr(&run->tree, json_text(earlier, "tree", "")) < 0)
        return error_git(err, "the earlier run's record is damaged");
    return read_objects_from(run, path_join(json_text(earlier, "evidence", ""), EVIDENCE_OBJECTS),
                             err);
}

/* Inherited edits are captured again like any others, so the run holds all of its own change. */
static int capture(struct run *run, const struct workspace *workspace, struct deadline *deadline,
                   git_oid *tree, struct error *err)
{
    auto_strings struct strings skipped = {0};
    auto_git(repository) *own = NULL;
    run->tree = run->snapshot.tree;
    if (mkdirat(run->evidence, EVIDENCE_OBJECTS, 0755) < 0)
        return error_errno(err, "cannot create %s/" EVIDENCE_OBJECTS, run->evidence_path);
    if (read_objects_from(run, path_join(run->evidence_path, EVIDENCE_OBJECTS), err) < 0 ||
        objects_open_own(&own, run->tree_objects, err) < 0 ||
        capture_tree(workspace, run->objects, own, deadline, tree, &skipped, err) < 0)
        return -1;
    run_note_skipped(run, &skipped, "git stores no FIFO or socket");
    return 0;
}

static void record_risks(struct run *run, const struct risks *risks)
{
    array_each (risk, risks)
        run_add_risk(run, risk->kind->name, risk->path, risk->kind->meaning);
}

static void check_claim(struct run *run)
{
    auto_strings struct strings claimed = {0};
    auto_strings struct strings changed = {0};
    cleanup(risks_free) struct risks risks = {0};
    json_strings(run->result, "changed_files", &claimed);
    json_strings(run->record, "changed_files", &changed);
    if (run->result)
        risks_compare_claim(&risks, &claimed, &changed);
    record_risks(run, &risks);
}

/* The patch itself is never masked: it has to be exactly the change. */
static void observe(void *context, const struct change *change)
{
    struct run *run = context;
    const struct strings *secrets = &run->plan->secrets;
    if (mask_finds(secrets, change->new_content, change->new_length) ||
        mask_finds(secrets, change->path, strlen(change->path)))
        run_add_leak(run, change->path);
    autoland_observe(run, change);
}

static int describe(struct run *run, git_repository *objects, const git_oid *old,
                    const git_oid *new, struct deadline *deadline, struct error *err)
{
    auto_strings struct strings changed = {0};
    cleanup(risks_free) struct risks risks = {0};
    auto_close int fd = evidence_create(run, EVIDENCE_PATCH, err);
    struct patch_output output = {.fd = fd,
                                  .changed = &changed,
                                  .risks = &risks,
                                  .deadline = deadline,
                                  .observe = observe,
                                  .context = run,
                                  .pin = run->plan->pin};
    if (fd < 0 || patch_write(objects, old, new, &output, err) < 0 ||
        evidence_finish(run, EVIDENCE_PATCH, fd, err) < 0)
        return -1;
    auto_free char *patch = path_join(run->evidence_path, EVIDENCE_PATCH);
    json_set_text(run->record, "patch", patch);
    json_set_strings(run->record, "changed_files", &changed);
    json_set_integer(run->record, "lines_added", (int64_t)output.added);
    json_set_integer(run->record, "lines_removed", (int64_t)output.removed);
    record_risks(run, &risks);
    return 0;
}

int change_describe(struct run *run, git_repository *objects, const git_oid *old,
                    const git_oid *new, struct error *err)
{
    struct deadline deadline = deadline_start(run->signals, run->control);
    return describe(run, objects, old, new, &deadline, err);
}

void change_capture(struct run *run, const struct workspace *workspace)
{
    auto_error struct error err = {0};
    struct deadline deadline = deadline_start(run->signals, run->control);
    const git_oid *base = &run->snapshot.tree;
    git_oid tree;
    if (capture(run, workspace, &deadline, &tree, &err) < 0 ||
        (!git_oid_equal(&tree, base) &&
         describe(run, run->objects, base, &tree, &deadline, &err) < 0)) {
        run_notice_cancellation(run);
        error_context(&err, "cannot capture the change");
        run_fail(run, "capture_failed", &err);
        return;
    }
    run->tree = tree;
    if (!git_oid_equal(&tree, base))
        json_set_text(run->record, "tree", git_id_text(&tree).hex);
    check_claim(run);
    if (!json_first(json_get(run->record, "changed_files")) && run->state == STATE_COMPLETED)
        run_end(run, STATE_FAILED, "no_change",
                "the worker made no change: the tree is the same as the base, ignored files aside");
}
