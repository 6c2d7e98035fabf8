#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/support/probe/probe.h"

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define JUMP(test, value, yes, no) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, yes, no)
#define REFUSE(error) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (error))
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static int load(struct sock_filter *steps, unsigned short count, unsigned flags)
{
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return -1;
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags,
                        &(struct sock_fprog){count, steps});
}

int filter_with_listener(void)
{
    struct sock_filter steps[] = {ALLOW};
    int listener = load(steps, LENGTH(steps), SECCOMP_FILTER_FLAG_NEW_LISTENER);
    /* A listener counts only while it is open, so the command inherits it. */
    return listener < 0 ? -1 : fcntl(listener, F_SETFD, 0);
}

int filter_user_namespaces(void)
{
    struct sock_filter steps[] = {
        LOAD(nr),
        JUMP(BPF_JEQ, SYS_clone3, 0, 1),
        REFUSE(ENOSYS),
        JUMP(BPF_JEQ, SYS_clone, 1, 0),
        JUMP(BPF_JEQ, SYS_unshare, 0, 3),
        LOAD(args),
        JUMP(BPF_JSET, CLONE_NEWUSER, 0, 1),
        REFUSE(EPERM),
        ALLOW,
    };
    return load(steps, LENGTH(steps), 0);
}

int filter_landlock(void)
{
    struct sock_filter steps[] = {
        LOAD(nr),
        JUMP(BPF_JEQ, SYS_landlock_create_ruleset, 0, 1),
        REFUSE(ENOSYS),
        ALLOW,
    };
    return load(steps, LENGTH(steps), 0);
}

int filter_memory_attributes(void)
{
    struct sock_filter steps[] = {
        LOAD(nr),
        JUMP(BPF_JEQ, SYS_fsetxattr, 0, 1),
        REFUSE(EOPNOTSUPP),
        ALLOW,
    };
    return load(steps, LENGTH(steps), 0);
}

int filter_ipv6(void)
{
    struct sock_filter steps[] = {
        LOAD(nr),
        JUMP(BPF_JEQ, SYS_socket, 0, 3),
        LOAD(args[0]),
        JUMP(BPF_JEQ, AF_INET6, 0, 1),
        REFUSE(EAFNOSUPPORT),
        ALLOW,
    };
    return load(steps, LENGTH(steps), 0);
}

int filter_nftables(void)
{
    struct sock_filter steps[] = {
        LOAD(nr),
        JUMP(BPF_JEQ, SYS_socket, 0, 5),
        LOAD(args[0]),
        JUMP(BPF_JEQ, AF_NETLINK, 0, 3),
        LOAD(args[2]),
        JUMP(BPF_JEQ, NETLINK_NETFILTER, 0, 1),
        REFUSE(EPROTONOSUPPORT),
        ALLOW,
    };
    return load(steps, LENGTH(steps), 0);
}
