#include "runner/workspace/change/capture.h"

#include "common/path.h"
#include "runner/workspace/git/fields.h"
#include "runner/workspace/storage/lfs.h"

int capture_tree(const struct workspace *workspace, const char *directory, git_oid *tree,
                 struct strings *skipped, struct error *err)
{
    const struct snapshot *snapshot = workspace->snapshot;
    auto_inspection struct inspection inspection = {
        .operation = "capture", .converts = true, .charged = true};
    auto_message struct message request = {0};
    auto_message struct message answer = {0};
    strings_add(&inspection.writes, directory);
    strings_adopt(&inspection.reads, path_join(workspace->folder, "files"));
    if (snapshot->lfs_store && *snapshot->lfs_store && snapshot->lfs_largest) {
        strings_adopt(&inspection.reads, path_join(snapshot->lfs_store, LFS_OBJECTS));
        strings_add(&inspection.reads, snapshot->lfs_given);
    }
    message_put_text(&request, directory);
    workspace_describe_with_objects(workspace, &inspection, &request);
    if (inspect(&inspection, &request, &answer, err) < 0)
        return -1;
    *tree = message_take_id(&answer);
    message_take_paths(&answer, TREE_MOST_ENTRIES, skipped);
    return message_finish(&answer, err);
}
