#include "runner/supervisor/steps/change.h"

#include <fcntl.h>

#include "common/file.h"
#include "common/path.h"
#include "policy/given_variables.h"
#include "runner/workspace/change/capture.h"
#include "runner/workspace/change/patch.h"
#include "runner/workspace/storage/copy.h"
#include "runner/workspace/storage/lfs.h"

int change_inherit(struct site *site, const struct record *earlier, struct error *err)
{
    if (!earlier || !earlier->tree)
        return 0;
    if (git_oid_fromstr(&site->tree, earlier->tree) < 0)
        return error_git(err, "the earlier run's record is damaged");
    replace_text(&site->tree_objects, path_join(earlier->evidence, EVIDENCE_OBJECTS));
    return 0;
}

static bool is_bookkeeping(const char *path)
{
    for (const char *const *folder = contract_bookkeeping; *folder; folder++) {
        if (path_within(path, *folder))
            return true;
    }
    return false;
}

void change_list_contract_files(const struct record *record, struct strings *paths)
{
    strings_adopt(paths, task_events_path(&(struct task){.task_id = record->task_id}));
    strings_add(paths, RESUME_CHECKPOINT);
    array_each (artifact, &record->artifacts) {
        if (path_within(artifact->name, ARTIFACTS_DIRECTORY) ||
            path_within(artifact->name, EVENTS_DIRECTORY))
            strings_add(paths, artifact->name);
    }
    strings_sort(paths);
}

/* Inherited edits are captured again like any others, so the run holds all of its own change. */
static int capture(struct site *site, const struct workspace *workspace, const char *directory,
                   git_oid *tree, struct capture_account *account, struct error *err)
{
    auto_strings struct strings contract_files = {0};
    const struct capture_request request = {directory, &contract_files, &site->plan->carried};
    change_list_contract_files(site->record, &contract_files);
    site->tree = site->snapshot.tree;
    if (mkdir(directory, 0755) < 0)
        return error_errno(err, "cannot create %s", directory);
    replace_text(&site->tree_objects, copy_text(directory));
    if (capture_tree(workspace, &request, tree, account, err) < 0)
        return -1;
    for (int why = 0; why < OMISSIONS; why++)
        record_note_skipped(site->record, &account->omitted[why], omission_reasons[why]);
    return 0;
}

int change_advance(struct site *site, const struct workspace *workspace, struct error *err)
{
    auto_free char *directory = format("%s-objects", workspace->folder);
    cleanup(capture_account_free) struct capture_account account = {0};
    git_oid tree;
    if (workspace_check_git(workspace, err) < 0 ||
        capture(site, workspace, directory, &tree, &account, err) < 0)
        return -1;
    site->tree = tree;
    return 0;
}

static void record_risks(struct site *site, const struct risks *risks)
{
    array_each (risk, risks)
        record_add_risk(site->record, risk->kind->name, risk->path, risk->kind->meaning);
}

/* The patch itself is never masked: it has to be exactly the change. */
static int describe(struct site *site, struct objects objects, const git_oid *old,
                    const git_oid *new, const struct filter_rules *filters, struct error *err)
{
    struct record *record = site->record;
    cleanup(patch_summary_free) struct patch_summary summary = {0};
    auto_close int fd = evidence_create(&site->evidence, EVIDENCE_PATCH, err);
    auto_strings struct strings hooks = {0};
    repository_hook_paths(&site->plan->repository, &hooks);
    auto_free char *pin =
        given_variables_spell(&site->plan->settings.grants.env, site->plan->settings.verify);
    const struct patch_request request = {old,
                                          new,
                                          fd,
                                          .pin = {pin, site->plan->repository.subdirectory},
                                          .secrets = &site->plan->secrets,
                                          .judges_versions = site->plan->settings.auto_approve,
                                          .test_paths = &site->plan->settings.test_paths,
                                          .hooks = &hooks,
                                          .filters = filters};
    if (fd < 0 || patch_write(objects, &request, &summary, err) < 0 ||
        evidence_finish(&site->evidence, EVIDENCE_PATCH, fd, err) < 0)
        return -1;
    array_each (file, &summary.files) {
        if (file->only_bumps_versions)
            strings_add(&record->live.version_bumps, file->path);
    }
    record->patch = path_join(site->evidence.path, EVIDENCE_PATCH);
    patch_summary_record(&summary, record);
    strings_each (path, &summary.changed) {
        if (plan_policy_is_at(site->plan, path))
            record_add_risk(record, RISK_POLICY_FILE, path, POLICY_FILE_MEANING);
    }
    if (file_exists(site->evidence.folder, EVIDENCE_OBJECTS "/" LFS_STORE))
        record_note(site->record,
                    "the patch has only pointers to the new Git LFS content in %s/" EVIDENCE_OBJECTS
                    "/" LFS_STORE ", which approval adds to the repository",
                    site->evidence.path);
    return 0;
}

int change_describe(struct site *site, struct objects objects, const git_oid *old,
                    const git_oid *new, struct error *err)
{
    return describe(site, objects, old, new, NULL, err);
}

/* For a tree that may land. */
static int describe_own(struct site *site, const git_oid *tree, struct error *err)
{
    const struct plan *plan = site->plan;
    auto_filter_rules struct filter_rules filters = {0};
    if (filter_rules_read(&filters, &plan->repository, &plan->settings.unfiltered, err) < 0)
        return -1;
    return describe(site, site_objects(site), &site->snapshot.tree, tree, &filters, err);
}

/* The very tree that was approved, rather than a second capture of it. */
int change_adopt(struct site *site, struct error *err)
{
    auto_close int theirs = directory_open(AT_FDCWD, site->tree_objects);
    auto_close int ours = -1;
    if (theirs < 0 || mkdirat(site->evidence.folder, EVIDENCE_OBJECTS, 0755) < 0 ||
        (ours = directory_open(site->evidence.folder, EVIDENCE_OBJECTS)) < 0 ||
        copy_directory(&(struct identity){0}, theirs, ours) < 0)
        return error_errno(err, "cannot copy %s", site->tree_objects);
    replace_text(&site->tree_objects, path_join(site->evidence.path, EVIDENCE_OBJECTS));
    return change_record(site, err);
}

int change_record(struct site *site, struct error *err)
{
    if (describe_own(site, &site->tree, err) < 0)
        return -1;
    site->record->tree = copy_text(git_id_text(&site->tree).hex);
    return 0;
}

static void add_plain(struct strings *plain, const struct strings *paths,
                      const struct capture_account *account)
{
    strings_each (path, paths) {
        if (!is_bookkeeping(path) && !strings_has_sorted(&account->overruled, path))
            strings_add(plain, path);
    }
}

/* A worker need not know what becomes of a path that it takes to be ignored. */
static void compare_claim(struct site *site, const struct strings *claimed,
                          const struct capture_account *account)
{
    cleanup(risks_free) struct risks risks = {0};
    auto_strings struct strings claims = {0}, captures = {0};
    add_plain(&claims, claimed, account);
    add_plain(&captures, &site->record->changed_files, account);
    risks_compare_claim(&risks, &claims, &captures);
    record_risks(site, &risks);
}

bool change_capture(struct site *site, const struct workspace *workspace,
                    const struct strings *claimed)
{
    cleanup(capture_account_free) struct capture_account account = {0};
    auto_error struct error err = {0};
    const git_oid *base = &site->snapshot.tree;
    git_oid tree;
    auto_free char *directory = path_join(site->evidence.path, EVIDENCE_OBJECTS);
    if (capture(site, workspace, directory, &tree, &account, &err) < 0 ||
        (!git_oid_equal(&tree, base) && describe_own(site, &tree, &err) < 0)) {
        error_context(&err, "cannot capture the change");
        /* Even in a run that was cancelled, this says why there is no patch. */
        if (site_is_cancelled(site))
            record_note(site->record, "%s", err.cause);
        site_fail(site, REASON_CAPTURE_FAILED, &err);
        /* What was refused has no place in the evidence. */
        tree_remove(site->evidence.folder, EVIDENCE_OBJECTS);
        tree_remove(site->evidence.folder, EVIDENCE_PATCH);
        free_at(&site->tree_objects);
        return false;
    }
    site->tree = tree;
    if (site_has_change(site))
        site->record->tree = copy_text(git_id_text(&tree).hex);
    if (claimed)
        compare_claim(site, claimed, &account);
    return true;
}
