#include "runner/workspace/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/beneath.h"
#include "common/file.h"
#include "common/path.h"
#include "common/places.h"
#include "runner/workspace/capture.h"
#include "runner/workspace/checkout.h"
#include "runner/workspace/copy.h"
#include "runner/workspace/gitdir.h"
#include "runner/workspace/index.h"

#define ALTERNATES ".git/objects/info/alternates"
#define MORE_OBJECTS JOB_ROOT "/objects/change"

int workspace_make(const struct workspace *workspace, const char *name)
{
    auto_close int folder = directory_make(AT_FDCWD, workspace->folder, 0755) < 0
                                ? -1
                                : directory_open(AT_FDCWD, workspace->folder);
    return folder < 0 ? -1 : make_for_job(&workspace->snapshot->owner, folder, name);
}

/* Copies have other inodes. `git` is the repository's git directory, from the top. */
static int reindex(const struct workspace *workspace, int directory, const char *git)
{
    const struct identity *owner = &workspace->snapshot->owner;
    auto_free char *path = path_join(git, "index");
    auto_buffer struct buffer index = {0};
    if (index_copy(workspace->files, path, &index) < 0)
        return -1;
    index_refresh(&index, owner, directory, true);
    return index_save(owner, workspace->files, path, &index, NULL);
}

static int reindex_all(const struct workspace *workspace)
{
    const struct snapshot *snapshot = workspace->snapshot;
    for (size_t number = 0; number <= snapshot->submodules.count; number++) {
        const char *path = number ? snapshot->submodules.items[number - 1].path : ".";
        auto_close int directory = open_beneath(workspace->files, path, O_RDONLY | O_DIRECTORY);
        auto_free char *git = gitdir_path(number);
        if (directory < 0 || reindex(workspace, directory, git) < 0)
            return -1;
    }
    return 0;
}

int workspace_create(struct workspace *workspace, const struct snapshot *snapshot,
                     const char *folder, bool overlay, struct error *err)
{
    *workspace = WORKSPACE_NONE;
    workspace->snapshot = snapshot;
    workspace->overlay = overlay;
    workspace->folder = copy_text(folder);
    auto_close int work = -1;
    if ((workspace->snapshot_files = directory_open(AT_FDCWD, snapshot->files)) < 0 ||
        (workspace->files = workspace_make(workspace, "files")) < 0 ||
        (overlay
             ? (work = workspace_make(workspace, "work"))
             : copy_directory(&snapshot->owner, workspace->snapshot_files, workspace->files)) < 0)
        return error_errno(err, "cannot make the workspace %s", folder);
    clock_gettime(CLOCK_REALTIME, &workspace->copied);
    if (!overlay && reindex_all(workspace) < 0)
        return error_errno(err, "cannot write the index in %s", folder);
    return 0;
}

void workspace_destroy(struct workspace *workspace)
{
    close_at(&workspace->files);
    close_at(&workspace->snapshot_files);
    close_at(&workspace->layer_files);
    if (workspace->folder)
        tree_remove(AT_FDCWD, workspace->folder);
    free_at(&workspace->folder);
    free_at(&workspace->more_objects);
    free_at(&workspace->layer);
    *workspace = WORKSPACE_NONE;
}

int workspace_put(const struct workspace *workspace, const char *path, const struct buffer *content,
                  mode_t mode)
{
    const struct identity *owner = &workspace->snapshot->owner;
    auto_free char *above = path_parent(path);
    auto_close int parent = make_for_job(owner, workspace->files, above);
    if (parent < 0 || tree_remove(parent, path_name(path)) < 0 ||
        file_write(parent, path_name(path), content->data, content->length, mode) < 0)
        return -1;
    return give_to_job(owner, parent, path_name(path));
}

/* A pin that lists files through git, as `git grep` does, must meet the new ones. */
static int stage(const struct workspace *workspace, const struct checkout *checkout,
                 const git_tree *tree, struct error *err)
{
    int base = workspace->overlay ? workspace->snapshot_files : workspace->files;
    auto_buffer struct buffer alternates = {0};
    cleanup(index_unload) struct saved_index earlier = {0};
    auto_buffer struct buffer index = {0};
    if (file_read(base, ALTERNATES, SIZE_MAX, &alternates) < 0 ||
        index_load(base, CHECKOUT_INDEX, &earlier) < 0)
        return error_errno(err, "cannot read the workspace's .git");
    cleanup(loans_free) struct loans loans = {0};
    struct index_plan plan = {checkout, .loans = &loans};
    if (!checkout->rewrote)
        plan.earlier = earlier;
    if (index_build(&plan, tree, &index, err) < 0)
        return error_context(err, "cannot stage the change");
    buffer_add_text(&alternates, MORE_OBJECTS "\n");
    if (workspace_put(workspace, ALTERNATES, &alternates, 0644) < 0 ||
        index_save(checkout->owner, workspace->files, CHECKOUT_INDEX, &index, &loans) < 0)
        return error_errno(err, "cannot write the workspace's .git");
    return 0;
}

int workspace_show_tree(struct workspace *workspace, git_repository *objects,
                        const char *more_objects, const git_oid *tree, struct error *err)
{
    const struct snapshot *snapshot = workspace->snapshot;
    auto_git(tree) *old = NULL;
    auto_git(tree) *new = NULL;
    if (git_tree_lookup(&old, objects, &snapshot->tree) < 0 ||
        git_tree_lookup(&new, objects, tree) < 0)
        return error_git(err, "cannot read the tree %s", git_id_text(tree).hex);
    /* Not the user's store, from which a pointer could draw the content of a hidden file. */
    auto_free char *changed = path_join(more_objects, LFS_STORE);
    struct checkout checkout = {.objects = objects,
                                .lfs_stores = {changed, snapshot->lfs_given},
                                /* Capture counts only a pointer's own bytes. */
                                .most_lfs_bytes =
                                    snapshot->lfs_total + (int64_t)CAPTURE_TOTAL_LIMIT,
                                .owner = &snapshot->owner,
                                .hidden = &snapshot->hidden,
                                .upper_layer = workspace->overlay};
    workspace->more_objects = copy_text(more_objects);
    if (checkout_write(&checkout, workspace->files, old, new, err) < 0)
        return -1;
    return stage(workspace, &checkout, new, err);
}

void workspace_attach(const struct workspace *workspace, struct job *job)
{
    auto_free char *files = path_join(workspace->folder, "files");
    struct attachment *attachment =
        job_attach(job, workspace->overlay ? workspace->snapshot->files : files, JOB_WORKSPACE);
    attachment->writable = true;
    if (workspace->overlay) {
        attachment->upper = take(files);
        attachment->work = path_join(workspace->folder, "work");
    }
    replace_text(&job->directory, copy_text(JOB_WORKSPACE));
    snapshot_attach_objects(workspace->snapshot, job);
    if (workspace->more_objects)
        job_attach(job, workspace->more_objects, MORE_OBJECTS);
}

/* Whether the job replaced a directory above `path`, and with it all that the snapshot has there.
 */
static bool is_covered(const struct workspace *workspace, const char *path)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        auto_free char *above = copy_span(path, (size_t)(slash - path));
        auto_close int fd = open_beneath(workspace->files, above, O_RDONLY | O_DIRECTORY);
        if (fd >= 0 && workspace_is_complete(workspace, fd))
            return true;
    }
    return false;
}

int workspace_open(const struct workspace *workspace, const char *path, size_t limit,
                   struct stat *status, struct error *err)
{
    int fd = open_regular(workspace->files, path, limit, status, err);
    if (fd >= 0 || !workspace->overlay || err->number != ENOENT || is_covered(workspace, path))
        return fd;
    error_clear(err);
    return open_regular(workspace->snapshot_files, path, limit, status, err);
}

static bool same_bytes(int one, int other)
{
    char left[32 * KIB], right[32 * KIB];
    for (;;) {
        ssize_t count = read(one, left, sizeof(left));
        if (count < 0 || read(other, right, sizeof(right)) != count ||
            memcmp(left, right, (size_t)count) != 0)
            return false;
        if (count == 0)
            return true;
    }
}

bool workspace_untouched(const struct workspace *workspace, int directory, const char *name,
                         const char *path, const struct stat *status)
{
    /* In an upper layer, to be there at all is to have been touched. */
    const struct timespec *changed = &status->st_ctim, *copied = &workspace->copied;
    if (workspace->overlay || !S_ISREG(status->st_mode) || changed->tv_sec > copied->tv_sec ||
        (changed->tv_sec == copied->tv_sec && changed->tv_nsec > copied->tv_nsec))
        return false;
    /* Times alone prove nothing: a file keeps them when a directory above it is renamed. */
    auto_close int original = open_beneath(workspace->snapshot_files, path, O_RDONLY);
    if (original < 0 && workspace->layer_files >= 0)
        original = open_beneath(workspace->layer_files, path, O_RDONLY);
    auto_close int copy = original < 0 ? -1 : open_beneath(directory, name, O_RDONLY);
    struct stat before;
    return copy >= 0 && fstat(original, &before) == 0 && before.st_mode == status->st_mode &&
           before.st_size == status->st_size && same_bytes(original, copy);
}

bool workspace_is_whiteout(const struct workspace *workspace, const struct stat *status)
{
    return workspace->overlay && S_ISCHR(status->st_mode) && status->st_rdev == 0;
}

bool workspace_is_complete(const struct workspace *workspace, int directory)
{
    char opaque;
    return !workspace->overlay ||
           (fgetxattr(directory, "user.overlay.opaque", &opaque, 1) == 1 && opaque == 'y');
}

int workspace_check_git(const struct workspace *workspace, struct error *err)
{
    auto_close int git = open_beneath(workspace->files, ".git", O_RDONLY | O_DIRECTORY);
    if (git < 0 && errno == ENOENT && workspace->overlay)
        return 0;
    /* A repository that the job made anew does not borrow our objects. */
    auto_close int borrowing = git < 0 ? -1 : open_beneath(git, "objects/info/alternates", O_PATH);
    if (borrowing >= 0 || (git >= 0 && errno == ENOENT && !workspace_is_complete(workspace, git)))
        return 0;
    error_set(err, "the job removed or replaced .git");
    return error_fix(err, "a job may commit, but it must keep the repository that it was given");
}
