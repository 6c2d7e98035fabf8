#include "sandbox/cow_layers.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/file.h"
#include "common/path.h"
#include "sandbox/view/listings.h"
#include "sandbox/view/view.h"

#define FOLDER "cow"

static bool memory_will_do(void)
{
    auto_close int file = memfd_create("trial", MFD_CLOEXEC);
    return file < 0 || fsetxattr(file, "user.trial", "y", 1, 0) == 0 || errno != EOPNOTSUPP;
}

/* On others, such as NFS or another overlay, the mount might fail altogether. */
static bool takes_layers(const char *directory)
{
    struct statfs filesystem;
    if (statfs(directory, &filesystem) < 0)
        return false;
    uint32_t type = (uint32_t)filesystem.f_type;
    return type == EXT4_SUPER_MAGIC || type == XFS_SUPER_MAGIC || type == BTRFS_SUPER_MAGIC;
}

static void remove_abandoned(const char *folder)
{
    auto_strings struct strings names = {0};
    directory_list(AT_FDCWD, folder, SIZE_MAX, &names);
    strings_each (name, &names) {
        auto_free char *path = path_join(folder, name);
        auto_close int lock = directory_open(AT_FDCWD, path);
        if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
            tree_remove(AT_FDCWD, path);
    }
}

/* Until the new directory is locked, another skep may take it for abandoned. */
static bool claim(struct cow_layers *layers, const char *folder)
{
    for (;;) {
        auto_free char *path = path_join(folder, "XXXXXX");
        if (!mkdtemp(path))
            return false;
        auto_close int lock = directory_open(AT_FDCWD, path);
        if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0 && access(path, F_OK) == 0) {
            *layers = (struct cow_layers){take(path), take_fd(&lock)};
            return true;
        }
        if (errno != ENOENT && errno != EWOULDBLOCK)
            return false;
    }
}

static bool make_for_job(const char *path, const struct identity *identity)
{
    return mkdir(path, 0700) == 0 && chmod(path, 0755) == 0 &&
           chown(path, identity->host_uid, identity->host_gid) == 0;
}

void cow_layers_open(struct cow_layers *layers, struct job *job)
{
    if (!job->cow.count || !job->state_directory || memory_will_do())
        return;
    auto_free char *state = path_resolve(job->state_directory);
    auto_free char *folder = path_join(state, FOLDER);
    auto_error struct error err = {0};
    struct identity identity;
    if (job_identity(&identity, &err) < 0 || !state_folder_make(folder) || !takes_layers(folder))
        return;
    remove_abandoned(folder);
    if (!claim(layers, folder))
        return;
    for (size_t i = 0; i < job->cow.count; i++) {
        auto_free char *real = path_resolve(job->cow.items[i]);
        auto_free char *upper = format("%s/upper-%zu", layers->path, i);
        auto_free char *work = format("%s/work-%zu", layers->path, i);
        /* The kernel lets no layer lie within another. */
        if (!view_is_directory(real) || path_within(state, real) ||
            !make_for_job(upper, &identity) || !make_for_job(work, &identity))
            continue;
        struct attachment *attachment = job_attach(job, real, job->cow.items[i]);
        attachment->upper = take(upper);
        attachment->work = take(work);
    }
}

void cow_layers_remove(struct cow_layers *layers)
{
    if (!layers->path)
        return;
    tree_remove(AT_FDCWD, layers->path);
    close_at(&layers->lock);
    free_at(&layers->path);
}
