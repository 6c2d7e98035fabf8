#include "runner/workspace/job/layer.h"

#include <fcntl.h>
#include <stdio.h>

#include "common/beneath.h"
#include "common/file.h"
#include "common/path.h"
#include "runner/workspace/git/fields.h"
#include "runner/workspace/storage/copy.h"

void layer_discard(const char *layer)
{
    auto_close int folder = directory_open(AT_FDCWD, layer);
    tree_remove(folder, LAYER_FILES);
    tree_remove(folder, LAYER_HOME);
}

int layer_begin(const char *layer, const char *seed, const struct identity *owner,
                struct error *err)
{
    auto_free char *seed_path = seed ? path_join(seed, LAYER_HOME) : NULL;
    auto_close int folder = -1, files = -1, home = -1, seed_home = -1;
    if (directory_make(AT_FDCWD, layer, 0700) < 0 ||
        (folder = directory_open(AT_FDCWD, layer)) < 0 || tree_remove(folder, LAYER_FILES) < 0 ||
        tree_remove(folder, LAYER_HOME) < 0 ||
        (files = make_for_job(owner, folder, LAYER_FILES)) < 0 ||
        (home = make_for_job(owner, folder, LAYER_HOME)) < 0 ||
        (seed && ((seed_home = directory_open(AT_FDCWD, seed_path)) < 0 ||
                  copy_directory(owner, seed_home, home) < 0)))
        return error_errno(err, "cannot make the set-up layer %s", layer);
    return 0;
}

/* A move needs one mount, so the inspector gathers the files in the workspace's own folder. */
int layer_harvest(const char *layer, const struct workspace *workspace, const git_oid *tree,
                  struct strings *dropped, struct error *err)
{
    auto_inspection struct inspection inspection = {.operation = "harvest",
                                                    .seconds = CHECKOUT_SECONDS};
    auto_message struct message request = {0};
    auto_message struct message answer = {0};
    auto_free char *files = path_join(layer, LAYER_FILES);
    auto_close int folder = directory_open(AT_FDCWD, workspace->folder);
    if (folder < 0 || fchmod(workspace->files, 0755) < 0)
        return error_errno(err, "cannot open %s", workspace->folder);
    strings_add(&inspection.writes, workspace->folder);
    if (workspace->more_objects)
        strings_add(&inspection.reads, workspace->more_objects);
    message_put_text(&request, workspace->more_objects);
    message_put_id(&request, tree);
    workspace_describe_with_objects(workspace, &inspection, &request);
    if (inspect(&inspection, &request, &answer, err) < 0)
        return -1;
    message_take_paths(&answer, TREE_MOST_ENTRIES, dropped);
    if (message_finish(&answer, err) < 0)
        return -1;
    /* It could have left a link there. */
    auto_close int kept = open_beneath(folder, LAYER_KEPT, O_RDONLY | O_DIRECTORY);
    if (kept < 0 || renameat(folder, LAYER_KEPT, AT_FDCWD, files) < 0)
        return error_errno(err, "cannot write %s", files);
    return 0;
}
