#include "sandbox/seccomp/cgroup_type.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "common/file.h"
#include "sandbox/caller.h"

#define CGROUP "/sys/fs/cgroup"

size_t cgroup_type_write_steps(struct sock_filter *steps, uint32_t architecture)
{
    const struct sock_filter ours[CGROUP_TYPE_STEPS] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, architecture, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_statfs, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
    };
    memcpy(steps, ours, sizeof(ours));
    return LENGTH(ours);
}

bool cgroup_type_tell(int listener, const struct seccomp_notif *call)
{
    pid_t pid = (pid_t)call->pid;
    auto_free char *asked = caller_text(pid, call->data.args[0]);
    if (!text_is(asked, CGROUP) && !text_is(asked, CGROUP "/"))
        return false;
    /* A nested sandbox may have something else there. */
    auto_free char *path = format("/proc/%d/root" CGROUP, pid);
    auto_close int directory = caller_open(path, O_DIRECTORY);
    struct statfs result;
    if (directory < 0 || fstatfs(directory, &result) < 0 || result.f_type != TMPFS_MAGIC ||
        !file_exists(directory, "cgroup.controllers"))
        return false;
    result.f_type = CGROUP2_SUPER_MAGIC;
    return ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &call->id) == 0 &&
           caller_write(pid, call->data.args[1], &result, sizeof(result)) == sizeof(result);
}
