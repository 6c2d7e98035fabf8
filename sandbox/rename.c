#include "sandbox/rename.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/file.h"
#include "common/id.h"
#include "common/path.h"
#include "sandbox/caller.h"

#define DEEPEST 256

void overlays_add(struct overlays *overlays, const char *target, int lower)
{
    *array_add(overlays) = (struct overlay){target, lower};
}

static int rebuild(int parent, const char *name, int depth);

static int move_entries(int from, int to, int depth)
{
    auto_strings struct strings names = {0};
    if (directory_list(from, ".", SIZE_MAX, &names) < 0)
        return -1;
    strings_each (name, &names) {
        if (renameat(from, name, to, name) < 0 &&
            (errno != EXDEV || rebuild(from, name, depth + 1) < 0 ||
             renameat(from, name, to, name) < 0))
            return -1;
    }
    return 0;
}

/* Moves a directory's entries to a new one, which then takes its place. */
static int rebuild(int parent, const char *name, int depth)
{
    auto_free char *id = id_new();
    auto_free char *twin_name = format(".skep-%s", id);
    auto_close int original = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (depth > DEEPEST || original < 0 || fstat(original, &status) < 0 ||
        mkdirat(parent, twin_name, 0700) < 0)
        return -1;
    auto_close int twin =
        openat(parent, twin_name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (twin >= 0 && move_entries(original, twin, depth) == 0 &&
        renameat(parent, twin_name, parent, name) == 0) {
        futimens(twin, (struct timespec[]){status.st_atim, status.st_mtim});
        return fchmod(twin, status.st_mode & 01777);
    }
    move_entries(twin, original, depth);
    unlinkat(parent, twin_name, AT_REMOVEDIR);
    return -1;
}

/* Gives a directory's own name. NULL if `path` is something else. */
static char *name_directory(const char *path)
{
    auto_close int fd = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    auto_free char *link = fd < 0 ? NULL : format("/proc/self/fd/%d", fd);
    return link ? path_read_link(AT_FDCWD, link) : NULL;
}

static void prepare(const struct overlays *overlays, pid_t pid, struct operand moved,
                    struct operand other)
{
    auto_free char *given = caller_path(pid, moved);
    auto_free char *path = given ? name_directory(given) : NULL;
    if (!path)
        return;
    auto_free char *destination = caller_path(pid, other);
    auto_free char *real_destination = destination ? path_resolve(destination) : NULL;
    array_each (overlay, overlays) {
        const char *rest = path_within(path, overlay->target);
        struct stat status;
        /* A move off the overlay fails with EXDEV anyway. */
        if (!rest || !*rest || !real_destination ||
            !path_within(real_destination, overlay->target) ||
            fstatat(overlay->lower, rest, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
            !S_ISDIR(status.st_mode))
            continue;
        auto_free char *parent_path = path_parent(path);
        auto_close int parent = open(parent_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
        rebuild(parent, path_name(path), 0);
        return;
    }
}

bool rename_prepare(const struct overlays *overlays, const struct seccomp_notif *call)
{
    const __u64 *arguments = call->data.args;
    struct operand from = {(int)arguments[0], arguments[1]}, to = {(int)arguments[2], arguments[3]};
    switch (call->data.nr) {
#ifdef SYS_rename
    case SYS_rename:
        from = (struct operand){AT_FDCWD, arguments[0]};
        to = (struct operand){AT_FDCWD, arguments[1]};
        break;
#endif
    case SYS_renameat:
        break;
    case SYS_renameat2:
        if (arguments[4] & RENAME_EXCHANGE)
            prepare(overlays, (pid_t)call->pid, to, from);
        break;
    default:
        return false;
    }
    prepare(overlays, (pid_t)call->pid, from, to);
    return true;
}
