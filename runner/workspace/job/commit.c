/* Committing the tree that a workspace shows, in the job's own repository. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <zlib.h>

#include "common/file.h"
#include "common/path.h"
#include "runner/workspace/job/workspace.h"
#include "runner/workspace/storage/copy.h"

#define SIGNATURE "skep job <job@skep.invalid> %lld +0000\n"

static int put(const struct workspace *workspace, const char *path, const void *bytes,
               size_t length)
{
    const struct identity *owner = &workspace->snapshot->owner;
    const char *name = path_name(path);
    auto_free char *above = path_parent(path);
    auto_close int parent = make_for_job(owner, workspace->files, above);
    if (parent < 0 || tree_remove(parent, name) < 0 ||
        file_write(parent, name, bytes, length, 0644) < 0)
        return -1;
    return give_to_job(owner, parent, name);
}

/* libgit2 would write by path, as us. This must follow no link, and belong to the job. */
int workspace_commit_tree(const struct workspace *workspace, const git_oid *tree, struct error *err)
{
    long long now = time(NULL);
    auto_free char *commit =
        format("tree %s\nparent %s\nauthor " SIGNATURE "committer " SIGNATURE "\nThe change\n",
               git_id_text(tree).hex, git_id_text(&workspace->snapshot->commit).hex, now, now);
    auto_buffer struct buffer object = {0};
    buffer_format(&object, "commit %zu%c%s", strlen(commit), '\0', commit);
    uLongf length = compressBound(object.length);
    auto_free Bytef *packed = allocate(length, 1);
    git_oid id;
    if (git_odb_hash(&id, commit, strlen(commit), GIT_OBJECT_COMMIT) < 0 ||
        compress(packed, &length, (const Bytef *)object.data, object.length) != Z_OK)
        return error_set(err, "cannot commit the change in the workspace");
    const struct id_text name = git_id_text(&id);
    auto_free char *path = format(".git/objects/%.2s/%s", name.hex, name.hex + 2);
    auto_free char *branch = format("%s\n", name.hex);
    if (put(workspace, path, packed, length) < 0 ||
        put(workspace, ".git/refs/heads/main", branch, strlen(branch)) < 0)
        return error_errno(err, "cannot write the workspace's .git");
    return 0;
}
