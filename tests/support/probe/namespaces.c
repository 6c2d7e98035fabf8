#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/probe/probe.h"

int write_setting(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return -1;
    fputs(text, file);
    return fclose(file) == 0 ? 0 : -1;
}

static int write_map(const char *path, unsigned inner, unsigned outer)
{
    char line[sizeof("4294967295 4294967295 1")];
    snprintf(line, sizeof(line), "%u %u 1", inner, outer);
    return write_setting(path, line);
}

static int enter_as(uid_t uid, gid_t gid, int namespaces)
{
    uid_t outer_uid = geteuid();
    gid_t outer_gid = getegid();
    if (unshare(CLONE_NEWUSER | namespaces) < 0 ||
        write_setting("/proc/self/setgroups", "deny") < 0 ||
        write_map("/proc/self/uid_map", uid, outer_uid) < 0)
        return -1;
    return write_map("/proc/self/gid_map", gid, outer_gid);
}

/* The caller keeps its ids. Only an ordinary user needs a user namespace for that. */
static int enter(int namespaces)
{
    return geteuid() == 0 ? unshare(namespaces) : enter_as(geteuid(), getegid(), namespaces);
}

int enter_offline(void)
{
    if (enter(CLONE_NEWNET) < 0)
        return -1;
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    return fd < 0 ? -1 : ioctl(fd, SIOCSIFFLAGS, &loopback);
}

int enter_masked_proc(void)
{
    if (enter(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
        return -1;
    return mount("/dev/null", "/proc/uptime", NULL, MS_BIND, NULL);
}

int enter_small_disk(void)
{
    char options[64];
    const char *size = getenv("DISK_SIZE");
    snprintf(options, sizeof(options), "mode=755,size=%.20s", size ? size : "");
    if (enter(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
        return -1;
    return mount("tmpfs", "disk", "tmpfs", 0, options);
}

/* Only a process outside can map a range, as a container's runtime does. */
static int enter_with_many_ids(void)
{
    int entered[2], status;
    pid_t mapper = pipe(entered) < 0 ? -1 : fork();
    if (mapper == 0) {
        char users[64], groups[64];
        snprintf(users, sizeof(users), "/proc/%d/uid_map", getppid());
        snprintf(groups, sizeof(groups), "/proc/%d/gid_map", getppid());
        close(entered[1]);
        _exit(read(entered[0], &status, 1) < 0 || write_setting(users, "0 0 65536") < 0 ||
              write_setting(groups, "0 0 65536") < 0);
    }
    if (mapper < 0 || unshare(CLONE_NEWUSER) < 0)
        return -1;
    close(entered[0]);
    close(entered[1]);
    return waitpid(mapper, &status, 0) < 0 || status ? -1 : 0;
}

int enter_exhausted_namespaces(void)
{
    /* Even for root: the limit belongs to a user namespace, and the machine's must not change. */
    if ((geteuid() == 0 ? enter_with_many_ids() : enter(0)) < 0)
        return -1;
    return write_setting("/proc/sys/user/max_user_namespaces", "0");
}
