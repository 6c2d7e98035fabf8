/* A stand-in for the internet. It has only loopback, on which some distant addresses answer. */
#include <arpa/inet.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/probe/probe.h"

#define OWN_ADDRESS "192.0.2.7"

/* A local route answers without being an address of the host, as another machine would. */
static const struct range {
    int family;
    unsigned char bits;
    const char *first;
} ranges[] = {
    {AF_INET, 24, "203.0.113.0"},
    {AF_INET, 24, "10.9.0.0"},
    {AF_INET, 24, "169.254.7.0"},
    {AF_INET6, 64, "2001:db8::"},
};

static int add_local_route(const struct range *range)
{
    struct {
        struct nlmsghdr header;
        struct rtmsg route;
        struct rtattr interface_tag;
        int interface;
        struct rtattr first_tag;
        unsigned char first[16];
    } request = {
        .header = {sizeof(request), RTM_NEWROUTE, NLM_F_REQUEST | NLM_F_CREATE | NLM_F_ACK, 0, 0},
        .route = {.rtm_family = (unsigned char)range->family,
                  .rtm_dst_len = range->bits,
                  .rtm_table = RT_TABLE_LOCAL,
                  .rtm_scope = RT_SCOPE_HOST,
                  .rtm_type = RTN_LOCAL},
        .interface_tag = {RTA_LENGTH(sizeof(int)), RTA_OIF},
        .interface = (int)if_nametoindex("lo"),
        .first_tag = {RTA_LENGTH(range->family == AF_INET ? 4 : 16), RTA_DST},
    };
    request.header.nlmsg_len -= range->family == AF_INET ? 12 : 0;
    inet_pton(range->family, range->first, request.first);
    struct {
        struct nlmsghdr header;
        struct nlmsgerr result;
    } answer = {0};
    int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
    if (fd < 0 || send(fd, &request, request.header.nlmsg_len, 0) < 0 ||
        recv(fd, &answer, sizeof(answer), 0) < 0)
        return -1;
    errno = -answer.result.error;
    return errno ? -1 : 0;
}

static int add_addresses(void)
{
    for (size_t i = 0; i < LENGTH(ranges); i++) {
        bool supported = ranges[i].family == AF_INET || access("/proc/net/if_inet6", F_OK) == 0;
        if (supported && add_local_route(&ranges[i]) < 0)
            return -1;
    }
    struct ifreq request = {.ifr_name = "lo:own"};
    *(struct sockaddr_in *)&request.ifr_addr =
        (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {inet_addr(OWN_ADDRESS)}};
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return fd < 0 ? -1 : ioctl(fd, SIOCSIFADDR, &request);
}

/* Unlike mount, move_mount covers a link itself, and resolv.conf is often a link into /run. */
static int cover_etc(const char *replacements)
{
    DIR *directory = opendir(replacements);
    int etc = open("/etc", O_PATH | O_CLOEXEC), status = directory && etc >= 0 ? 0 : -1;
    for (struct dirent *entry; status == 0 && (entry = readdir(directory));) {
        if (*entry->d_name == '.')
            continue;
        int file = open_tree(dirfd(directory), entry->d_name, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);
        status = file < 0 ? -1 : move_mount(file, "", etc, entry->d_name, MOVE_MOUNT_F_EMPTY_PATH);
    }
    if (directory)
        closedir(directory);
    return status;
}

int enter_toy_internet(void)
{
    const char *replacements = getenv("TOY_ETC");
    if (enter_offline() < 0 || add_addresses() < 0 ||
        write_setting("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0") < 0 ||
        unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ||
        (replacements && cover_etc(replacements) < 0))
        return -1;
    /* The machine's name services listen in /run, and would answer from the real network. */
    return mount("tmpfs", "/run", "tmpfs", 0, "mode=755") < 0 ? -1 : mkdir("/run/sshd", 0755);
}
