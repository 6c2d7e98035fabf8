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
#include "runner/workspace/checkout.h"

#define MORE_OBJECTS JOB_ROOT "/objects/change"

static int copy_directory(const struct identity *owner, int from, int to);

static int copy_content(const struct identity *owner, int from, int to, const char *name,
                        mode_t mode)
{
    if (S_ISLNK(mode)) {
        auto_free char *target = path_read_link(from, name);
        return target ? symlinkat(target, to, name) : -1;
    }
    auto_close int source = openat(from, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (source < 0 || (S_ISDIR(mode) && mkdirat(to, name, 0755) < 0))
        return -1;
    auto_close int copy =
        S_ISDIR(mode) ? directory_open(to, name)
                      : openat(to, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode & 0777);
    if (copy < 0)
        return -1;
    return S_ISDIR(mode) ? copy_directory(owner, source, copy) : copy_all(source, copy);
}

/* Times are kept, so that make and git see in a copy what they would see in an overlay. */
static int copy_directory(const struct identity *owner, int from, int to)
{
    auto_strings struct strings names = {0};
    if (directory_list(from, ".", SIZE_MAX, &names) < 0)
        return -1;
    strings_each (name, &names) {
        struct stat status;
        if (fstatat(from, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
            copy_content(owner, from, to, name, status.st_mode) < 0 ||
            give_to_job(owner, to, name) < 0 ||
            utimensat(to, name, (struct timespec[]){status.st_mtim, status.st_mtim},
                      AT_SYMLINK_NOFOLLOW) < 0)
            return -1;
    }
    return 0;
}

static int make_for_job(const struct workspace *workspace, const char *name)
{
    auto_free char *path = path_join(workspace->folder, name);
    if (directory_make(AT_FDCWD, path, 0755) < 0 ||
        give_to_job(&workspace->snapshot->owner, AT_FDCWD, path) < 0)
        return -1;
    return directory_open(AT_FDCWD, path);
}

static int reindex(const struct workspace *workspace, struct error *err)
{
    auto_free char *path = path_join(workspace->folder, "files/" CHECKOUT_INDEX);
    auto_git(index) *index = NULL;
    if (git_index_open(&index, path) < 0)
        return error_git(err, "cannot read %s", path);
    return checkout_save_index(index, &workspace->snapshot->owner, workspace->files, err);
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
        (workspace->files = make_for_job(workspace, "files")) < 0 ||
        (overlay
             ? (work = make_for_job(workspace, "work"))
             : copy_directory(&snapshot->owner, workspace->snapshot_files, workspace->files)) < 0)
        return error_errno(err, "cannot make the workspace %s", folder);
    clock_gettime(CLOCK_REALTIME, &workspace->copied);
    return overlay ? 0 : reindex(workspace, err);
}

void workspace_destroy(struct workspace *workspace)
{
    close_at(&workspace->files);
    close_at(&workspace->snapshot_files);
    if (workspace->folder)
        tree_remove(AT_FDCWD, workspace->folder);
    free_at(&workspace->folder);
    free_at(&workspace->more_objects);
    *workspace = WORKSPACE_NONE;
}

/* Gives the workspace its own copy of a file in .git, with `more` appended. */
static int copy_up(const struct workspace *workspace, const char *path, const char *more)
{
    const struct identity *owner = &workspace->snapshot->owner;
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        auto_free char *above = copy_span(path, (size_t)(slash - path));
        if (directory_make(workspace->files, above, 0755) < 0 ||
            give_to_job(owner, workspace->files, above) < 0)
            return -1;
    }
    auto_buffer struct buffer content = {0};
    if (file_read(workspace->overlay ? workspace->snapshot_files : workspace->files, path, SIZE_MAX,
                  &content) < 0)
        return -1;
    buffer_add_text(&content, more);
    if (file_write(workspace->files, path, content.data, content.length, 0644) < 0)
        return -1;
    return give_to_job(owner, workspace->files, path);
}

/* A pin that lists files through git, as `git grep` does, must meet the new ones. */
static int stage(const struct workspace *workspace, const git_tree *tree, struct error *err)
{
    auto_free char *path = path_join(workspace->folder, "files/" CHECKOUT_INDEX);
    auto_git(index) *index = NULL;
    if (copy_up(workspace, CHECKOUT_INDEX, "") < 0 ||
        copy_up(workspace, ".git/objects/info/alternates", MORE_OBJECTS "\n") < 0)
        return error_errno(err, "cannot write the workspace's .git");
    if (git_index_open(&index, path) < 0 || git_index_read_tree(index, tree) < 0)
        return error_git(err, "cannot stage the change");
    checkout_mark_left_out(index, tree, &workspace->snapshot->hidden);
    return checkout_write_index(index, &workspace->snapshot->owner, workspace->files, err);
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
    struct checkout checkout = {.objects = objects,
                                .owner = &snapshot->owner,
                                .hidden = &snapshot->hidden,
                                .upper_layer = workspace->overlay};
    workspace->more_objects = copy_text(more_objects);
    if (checkout_write(&checkout, workspace->files, old, new, err) < 0)
        return -1;
    return stage(workspace, new, err);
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
