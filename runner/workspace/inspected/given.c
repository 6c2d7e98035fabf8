#include "runner/workspace/inspected/given.h"

#include <fcntl.h>

#include "common/file.h"
#include "common/path.h"
#include "runner/workspace/fields.h"

static char *take_copy_or_null(struct message *request)
{
    const char *text = message_take_text_or_null(request);
    return text ? copy_text(text) : NULL;
}

static void take_snapshot(struct snapshot *snapshot, struct message *request)
{
    snapshot->tree = message_take_id(request);
    message_take_strings(request, SIZE_MAX, &snapshot->hidden);
    snapshot->owner = message_take_identity(request);
    snapshot->files = copy_text(message_take_text(request));
    message_take_strings(request, SIZE_MAX, &snapshot->objects);
    snapshot->lfs_given = copy_text(message_take_text(request));
    snapshot->lfs_store = take_copy_or_null(request);
    snapshot->lfs_largest = message_take_number(request, 0, INT64_MAX);
    snapshot->lfs_total = message_take_number(request, 0, INT64_MAX);
    for (int64_t left = message_take_number(request, 0, TREE_MOST_ENTRIES); left; left--) {
        struct submodule *submodule = array_add(&snapshot->submodules);
        submodule->path = copy_text(message_take_path(request));
        submodule->tree = message_take_id(request);
        message_take_strings(request, SIZE_MAX, &submodule->objects);
    }
}

int given_take(struct given *given, struct message *request, struct error *err)
{
    struct workspace *workspace = &given->workspace;
    *given = (struct given){.snapshot.lock = -1, .workspace = WORKSPACE_NONE};
    take_snapshot(&given->snapshot, request);
    workspace->snapshot = &given->snapshot;
    workspace->overlay = message_take_flag(request);
    workspace->folder = copy_text(message_take_text(request));
    workspace->layer = take_copy_or_null(request);
    workspace->copied.tv_sec = message_take_number(request, 0, INT64_MAX);
    workspace->copied.tv_nsec = message_take_number(request, 0, INT32_MAX);
    if (message_finish(request, err) < 0)
        return -1;
    auto_free char *files = path_join(workspace->folder, "files");
    if ((workspace->files = directory_open(AT_FDCWD, files)) < 0)
        return error_errno(err, "cannot list the directory \"\"");
    if ((workspace->snapshot_files = directory_open(AT_FDCWD, given->snapshot.files)) < 0 ||
        (workspace->layer &&
         (workspace->layer_files = directory_open(AT_FDCWD, workspace->layer)) < 0))
        return error_errno(err, "cannot open what lies beneath the workspace");
    return 0;
}
