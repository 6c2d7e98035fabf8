#include "sandbox/rebuild.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/beneath.h"
#include "common/file.h"
#include "common/id.h"
#include "common/path.h"
#include "sandbox/hold.h"

#define DEEPEST 256
#define DIRECTORY_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
#define DIRECTORY_MODES 03777
/* A job that uses the last of its scratch space is over its limit. */
#define SPARE_BYTES MIB

/* A look at all that would be rebuilt, before anything is. */
struct survey {
    const struct overlay *overlay;
    struct {
        ino_t *items; /* directories that a task would lose */
        size_t count;
    } in_use;
    uint64_t page;
    uint64_t bytes; /* to copy up */
};

static void survey_free(struct survey *survey)
{
    free_at(&survey->in_use.items);
}

static int note_use(struct survey *survey, int task, const char *link)
{
    struct stat status;
    if (fstatat(task, link, &status, 0) < 0)
        return errno == ENOENT ? 0 : -1;
    if (S_ISDIR(status.st_mode) && status.st_dev == survey->overlay->device)
        *array_add(&survey->in_use) = status.st_ino;
    return 0;
}

static int survey_task(struct survey *survey, const char *directory, ino_t our_mounts)
{
    auto_close int task = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    auto_strings struct strings descriptors = {0};
    struct stat mounts;
    if (hold_task_has_ended(directory))
        return 0;
    if (task < 0 || fstatat(task, "ns/mnt", &mounts, 0) < 0)
        return -1;
    /* We cannot see what a task has mounted for itself, and that would be lost too. */
    if (mounts.st_ino != our_mounts || note_use(survey, task, "cwd") < 0 ||
        note_use(survey, task, "root") < 0 ||
        directory_list(task, "fd", SIZE_MAX, &descriptors) < 0)
        return -1;
    strings_each (descriptor, &descriptors) {
        auto_free char *link = path_join("fd", descriptor);
        if (note_use(survey, task, link) < 0)
            return -1;
    }
    return 0;
}

static int survey_tasks(struct survey *survey)
{
    auto_strings struct strings tasks = {0};
    struct stat mounts;
    if (stat("/proc/self/ns/mnt", &mounts) < 0)
        return -1;
    hold_list_tasks(&tasks);
    auto_free char *worker = format("/proc/%d", survey->overlay->worker);
    strings_each (task, &tasks) {
        if (!path_within(task, worker) && survey_task(survey, task, mounts.st_ino) < 0)
            return -1;
    }
    return 0;
}

/* Never through a link, which could lead through pid 1's own descriptors. Before Linux 5.19, a
 * signal frees the task that waits for the rename, and it could then put one in place. */
static int set_mode(int parent, const char *name, mode_t mode)
{
    auto_close int directory = open_beneath(parent, name, O_PATH | O_DIRECTORY);
    auto_free char *pinned = format("/proc/self/fd/%d", directory);
    return directory < 0 ? -1 : chmod(pinned, mode & DIRECTORY_MODES);
}

/* The job owns the directory, and so could give itself these rights too. */
static int allow(int parent, const char *name, mode_t mode, mode_t needed)
{
    return (mode & needed) == needed ? 0 : set_mode(parent, name, mode | needed);
}

static int disallow(int parent, const char *name, mode_t mode, mode_t needed)
{
    return (mode & needed) == needed ? 0 : set_mode(parent, name, mode);
}

static int survey_entry(struct survey *survey, int parent, const char *path, int depth);

static int survey_entries(struct survey *survey, int parent, const char *path, int depth)
{
    auto_close int directory = openat(parent, path_name(path), DIRECTORY_FLAGS);
    auto_strings struct strings names = {0};
    if (directory < 0 || directory_list(directory, ".", SIZE_MAX, &names) < 0)
        return -1;
    strings_each (name, &names) {
        auto_free char *inner = path_join(path, name);
        if (survey_entry(survey, directory, inner, depth + 1) < 0)
            return -1;
    }
    return 0;
}

static int survey_entry(struct survey *survey, int parent, const char *path, int depth)
{
    const char *name = path_name(path);
    struct statx status;
    /* A mount point cannot be moved, nor another user's file copied up. */
    if (depth > DEEPEST ||
        statx(parent, name, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, &status) < 0 ||
        (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) || status.stx_uid != geteuid() ||
        status.stx_gid != getegid())
        return -1;
    if (!S_ISDIR(status.stx_mode)) {
        auto_close int copy = open_beneath(survey->overlay->layers[0], path, O_PATH);
        if (copy < 0)
            survey->bytes +=
                (status.stx_blocks * 512 + survey->page - 1) / survey->page * survey->page;
        return 0;
    }
    if (!overlay_pins(survey->overlay, path))
        return 0;
    array_each (used, &survey->in_use) {
        if (*used == status.stx_ino)
            return -1;
    }
    if (allow(parent, name, status.stx_mode, S_IRUSR | S_IXUSR) < 0)
        return -1;
    int result = survey_entries(survey, parent, path, depth);
    return disallow(parent, name, status.stx_mode, S_IRUSR | S_IXUSR) < 0 ? -1 : result;
}

static bool would_lose_nothing(const struct overlay *overlay, int parent, const char *path,
                               const struct limiter *limiter)
{
    struct statvfs space;
    if (fstatvfs(parent, &space) < 0)
        return false;
    cleanup(survey_free) struct survey survey = {.overlay = overlay, .page = space.f_bsize};
    return survey_tasks(&survey) == 0 && survey_entry(&survey, parent, path, 0) == 0 &&
           survey.bytes + SPARE_BYTES <= (uint64_t)space.f_bavail * space.f_frsize &&
           limits_have_room(limiter, (int64_t)survey.bytes);
}

/* Those that an owner may set. What the upper layer cannot hold, a copy-up drops as well. */
static int copy_attributes(int from, int to)
{
    auto_buffer struct buffer list = {0}, scratch = {0};
    char *names = buffer_reserve(&list, XATTR_LIST_MAX);
    char *value = buffer_reserve(&scratch, XATTR_SIZE_MAX);
    fremovexattr(to, "system.posix_acl_access");
    fremovexattr(to, "system.posix_acl_default");
    ssize_t length = flistxattr(from, names, XATTR_LIST_MAX);
    if (length < 0)
        return errno == ENOTSUP ? 0 : -1;
    for (const char *name = names; name < names + length; name += strlen(name) + 1) {
        if (!text_starts(name, "user.") && !text_starts(name, "system.posix_acl_"))
            continue;
        ssize_t size = fgetxattr(from, name, value, XATTR_SIZE_MAX);
        if (size < 0 || (fsetxattr(to, name, value, (size_t)size, 0) < 0 && errno != ENOTSUP))
            return -1;
    }
    return 0;
}

static enum rebuilt rebuild(int parent, const char *name);

static enum rebuilt move_entry(int from, int to, const char *name)
{
    struct stat status;
    if (fstatat(from, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return REBUILT_NOT;
    /* A directory must be writable to change parents. */
    mode_t needed = S_ISDIR(status.st_mode) ? S_IWUSR : 0;
    if (allow(from, name, status.st_mode, needed) < 0)
        return REBUILT_NOT;
    enum rebuilt result = REBUILT;
    if (renameat(from, name, to, name) < 0) {
        result = errno == EXDEV && needed ? rebuild(from, name) : REBUILT_NOT;
        if (result == REBUILT && renameat(from, name, to, name) < 0)
            result = REBUILT_NOT;
    }
    return disallow(result == REBUILT ? to : from, name, status.st_mode, needed) < 0
               ? REBUILT_PARTLY
               : result;
}

/* Moves the entries to the twin, which then takes the original's name; or moves them back. */
static enum rebuilt replace(int parent, const char *name, const char *twin_name)
{
    auto_close int original = openat(parent, name, DIRECTORY_FLAGS);
    auto_close int twin = openat(parent, twin_name, DIRECTORY_FLAGS);
    auto_strings struct strings names = {0};
    if (original < 0 || twin < 0 || directory_list(original, ".", SIZE_MAX, &names) < 0 ||
        copy_attributes(original, twin) < 0)
        return REBUILT_NOT;
    enum rebuilt result = REBUILT;
    size_t moved = 0;
    while (moved < names.count &&
           (result = move_entry(original, twin, names.items[moved])) == REBUILT)
        moved++;
    if (result == REBUILT && renameat(parent, twin_name, parent, name) == 0)
        return REBUILT;
    while (moved > 0) {
        if (move_entry(twin, original, names.items[--moved]) != REBUILT)
            return REBUILT_PARTLY;
    }
    return result == REBUILT ? REBUILT_NOT : result;
}

static void restore_times(int parent, const char *name, const struct stat *status)
{
    utimensat(parent, name, (struct timespec[]){status->st_atim, status->st_mtim},
              AT_SYMLINK_NOFOLLOW);
}

static enum rebuilt rebuild(int parent, const char *name)
{
    auto_free char *id = id_new();
    auto_free char *twin_name = format(".skep-%s", id);
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        mkdirat(parent, twin_name, S_IRWXU) < 0)
        return REBUILT_NOT;
    enum rebuilt result = allow(parent, name, status.st_mode, S_IRWXU) < 0
                              ? REBUILT_NOT
                              : replace(parent, name, twin_name);
    if (result == REBUILT ? set_mode(parent, name, status.st_mode) < 0
                          : unlinkat(parent, twin_name, AT_REMOVEDIR) < 0 ||
                                disallow(parent, name, status.st_mode, S_IRWXU) < 0)
        return REBUILT_PARTLY;
    restore_times(parent, name, &status);
    return result;
}

enum rebuilt rebuild_directory(const struct overlay *overlay, int parent, const char *path,
                               const struct limiter *limiter)
{
    struct stat above;
    if (fstat(parent, &above) < 0 || !would_lose_nothing(overlay, parent, path, limiter))
        return REBUILT_NOT;
    enum rebuilt result = rebuild(parent, path_name(path));
    restore_times(parent, ".", &above);
    return result;
}
