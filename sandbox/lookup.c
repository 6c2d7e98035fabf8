#include "sandbox/lookup.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/memory.h"
#include "sandbox/caller.h"

#define LOOKUP_FLAGS (O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
#define READING (O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

static bool is_lookup(const struct open_how *how)
{
    return !(how->flags & ~(__u64)LOOKUP_FLAGS) && (how->flags & (O_PATH | O_DIRECTORY)) &&
           (how->resolve & RESOLVE_IN_ROOT) && !how->mode;
}

/* /dev/tty opens only for one who has a terminal. This one is hung up at once. */
static int open_with_terminal(const char *path)
{
    auto_close int master = open("/dev/ptmx", O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (master < 0 || ioctl(master, TIOCSPTLCK, &(int){0}) < 0)
        return -1;
    auto_close int terminal = ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
    return terminal < 0 || ioctl(terminal, TIOCSCTTY, 0) < 0 ? -1 : open(path, READING);
}

/* The kernel passes no O_PATH descriptor to a caller, so it gets one for reading. Never of a file
 * in /proc, where pid 1 may read about itself what the job may not. */
static int reopen(int found)
{
    struct stat status;
    struct statfs filesystem;
    if (fstat(found, &status) < 0 || fstatfs(found, &filesystem) < 0 ||
        (filesystem.f_type == PROC_SUPER_MAGIC && !S_ISDIR(status.st_mode)))
        return -1;
    auto_free char *path = format("/proc/self/fd/%d", found);
    int fd = open(path, READING);
    return fd < 0 && errno == ENXIO && S_ISCHR(status.st_mode) ? open_with_terminal(path) : fd;
}

int lookup_for_caller(int listener, const struct seccomp_notif *call)
{
    const __u64 *arguments = call->data.args;
    pid_t pid = (pid_t)call->pid;
    struct open_how how;
    auto_free char *path = caller_text(pid, arguments[1]);
    if (!path || arguments[3] != sizeof(how) ||
        caller_read(pid, arguments[2], &how, sizeof(how)) != sizeof(how) || !is_lookup(&how))
        return -ENOSYS;
    auto_free char *start = caller_directory(pid, (int)arguments[0]);
    auto_close int root = open(start, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root < 0)
        return -ENOSYS;
    /* A magic link would be followed with pid 1's rights over itself. */
    struct open_how ours = {.flags = how.flags | O_PATH | O_CLOEXEC,
                            .resolve = how.resolve | RESOLVE_NO_MAGICLINKS};
    auto_close int found = (int)syscall(SYS_openat2, root, path, &ours, sizeof(ours));
    if (found < 0)
        return -errno;
    auto_close int fd = reopen(found);
    if (fd < 0)
        return -ENOSYS;
    struct seccomp_notif_addfd gift = {
        .id = call->id, .srcfd = (__u32)fd, .newfd_flags = how.flags & O_CLOEXEC};
    int number = ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &gift);
    return number < 0 ? -errno : number;
}
