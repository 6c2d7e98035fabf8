#include "sandbox/network.h"

#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

int network_enter(struct error *err)
{
    if (unshare(CLONE_NEWNET) < 0)
        return error_errno(err, "cannot create a network namespace");
    auto_close int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &request) < 0)
        return error_errno(err, "cannot bring up loopback");
    return 0;
}
