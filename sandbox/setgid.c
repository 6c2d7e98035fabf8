#include "sandbox/setgid.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "common/memory.h"
#include "sandbox/caller.h"

static char *read_call(const struct seccomp_notif *call, mode_t *mode)
{
    const __u64 *arguments = call->data.args;
    pid_t pid = (pid_t)call->pid;
    *mode = (mode_t)arguments[call->data.nr == SYS_fchmodat ? 2 : 1];
    switch (call->data.nr) {
#ifdef SYS_chmod
    case SYS_chmod:
        return caller_path(pid, (struct operand){AT_FDCWD, arguments[0]});
#endif
    case SYS_fchmodat:
        return caller_path(pid, (struct operand){(int)arguments[0], arguments[1]});
    case SYS_fchmod:
        return caller_directory(pid, (int)arguments[0]);
    default:
        return NULL;
    }
}

bool setgid_directory_chmod(const struct seccomp_notif *call)
{
    mode_t mode;
    auto_free char *path = read_call(call, &mode);
    auto_close int fd = path ? caller_open(path, O_DIRECTORY) : -1;
    auto_free char *pinned = format("/proc/self/fd/%d", fd);
    struct stat status;
    return fd >= 0 && !(mode & S_ISUID) && fstat(fd, &status) == 0 && (status.st_mode & S_ISGID) &&
           chmod(pinned, mode & 07777) == 0;
}
