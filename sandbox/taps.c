#include "sandbox/taps.h"

#include <errno.h>
#include <netinet/in.h>

#include <linux/filter.h>
#include <linux/ipv6.h>

#include <netinet/ip.h>
#include <netinet/ip_icmp.h>
#include <string.h>
#include <sys/ioctl.h>

#include "policy/credential_rules.h"
#include "policy/hosts.h"
#include "sandbox/gate/layout.h"
#include "sandbox/netlink.h"

#define TCP_FLAGS_AT 13
#define FIRST_MULTICAST 224
#define SYN 0x02
#define ACK 0x10
#define WORD(a, b, c, d) ((unsigned)(a) << 24 | (b) << 16 | (c) << 8 | (d))
#define ADDRESS_WORD(bytes) WORD(bytes)

struct diversions {
    struct diversion *items;
    size_t count;
};

static int turn_on(int fd, int level, int option)
{
    return setsockopt(fd, level, option, &(int){1}, sizeof(int));
}

/* After a failure to bind: whether that is only because an earlier grant has the same listener. */
static bool is_tapped(const struct taps *taps, const struct address *address, int port)
{
    bool taken = errno == EADDRINUSE;
    array_each (tap, taps) {
        union endpoint bound;
        struct address own;
        if (taken && getsockname(*tap, &bound.any, &(socklen_t){sizeof(bound)}) == 0 &&
            address_from_socket(&bound.any, &own) == port && address_within(&own, address, 128))
            return true;
    }
    return false;
}

static int bind_tap(struct taps *taps, int type, const struct address *address, int port)
{
    union endpoint endpoint;
    socklen_t size = address_to_socket(address, port, &endpoint);
    auto_close int fd = socket(endpoint.any.sa_family, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    /* Transparent: it answers for addresses that are not its own. */
    if (fd < 0 || turn_on(fd, SOL_SOCKET, SO_REUSEADDR) < 0 ||
        turn_on(fd, SOL_IP, IP_TRANSPARENT) < 0 || bind(fd, &endpoint.any, size) < 0 ||
        (type == SOCK_STREAM && listen(fd, SOMAXCONN) < 0))
        return is_tapped(taps, address, port) ? 0 : -1;
    *array_add(taps) = take_fd(&fd);
    return 0;
}

/* What opens an exchange with one other machine. */
static const struct watch {
    int protocol;
    unsigned first_ignored;   /* of the address's first byte */
    unsigned at, mask, value; /* a byte of the protocol's header */
} watches[] = {
    {IPPROTO_TCP, 256, TCP_FLAGS_AT, SYN | ACK, SYN},
    {IPPROTO_UDP, FIRST_MULTICAST, 0, 0, 0},
    {IPPROTO_ICMP, FIRST_MULTICAST, offsetof(struct icmphdr, type), 0xff, ICMP_ECHO},
};

/* Gets a copy of each such packet. */
static int open_watch(struct taps *taps, const struct watch *watch)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_B | BPF_ABS, offsetof(struct iphdr, daddr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, IN_LOOPBACKNET, 8, 0),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, watch->first_ignored, 7, 0),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct iphdr, daddr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ADDRESS_WORD(JOB_ADDRESS), 5, 0),
        BPF_STMT(BPF_LDX | BPF_B | BPF_MSH, 0),
        BPF_STMT(BPF_LD | BPF_B | BPF_IND, watch->at),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, watch->mask),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, watch->value, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, 128),
        BPF_STMT(BPF_RET | BPF_K, 0),
    };
    struct sock_fprog filter = {LENGTH(steps), steps};
    auto_close int fd = socket(AF_INET, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, watch->protocol);
    /* With its own IP headers, the gate can answer in ICMP. */
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)) < 0 ||
        turn_on(fd, SOL_IP, IP_HDRINCL) < 0)
        return -1;
    *array_add(taps) = take_fd(&fd);
    return 0;
}

static int open_watches(struct taps *taps)
{
    for (size_t i = 0; i < LENGTH(watches); i++) {
        if (open_watch(taps, &watches[i]) < 0)
            return -1;
    }
    return 0;
}

/* IPv6 is not routed, so a granted address is added to loopback. */
static int assign_v6(const struct address *address)
{
    struct in6_ifreq request = {.ifr6_prefixlen = 128, .ifr6_ifindex = 1};
    memcpy(&request.ifr6_addr, address->bytes, sizeof(address->bytes));
    auto_close int fd = socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return fd < 0 || (ioctl(fd, SIOCSIFADDR, &request) < 0 && errno != EEXIST) ? -1 : 0;
}

/* With another address than loopback's in IPv4 alone, AI_ADDRCONFIG would refuse even ::1. So the
 * job has a link-local one, as most hosts do. A kernel without IPv6 is no error. */
static void assign_link_local(void)
{
    assign_v6(&(struct address){{0xfe, 0x80, [15] = 1}});
}

static void add_diversion(struct diversions *diversions, struct diversion wanted)
{
    array_each (known, diversions) {
        if (known->port == wanted.port && known->prefix_length == wanted.prefix_length &&
            memcmp(known->prefix, wanted.prefix, wanted.prefix_length) == 0)
            return;
    }
    *array_add(diversions) = wanted;
}

static int plan_grant(struct taps *taps, struct diversions *diversions, const char *grant)
{
    int port;
    auto_free char *host = host_split(grant, &port);
    struct diversion diversion = {{NAME_RANGE}, text_is(host, "*") ? 0 : 2, port};
    struct address address;
    if (host && address_parse(host, &address)) {
        if (!address_is_v4(&address))
            return assign_v6(&address) < 0 ? -1 : bind_tap(taps, SOCK_STREAM, &address, port);
        if (address.bytes[12] == IN_LOOPBACKNET)
            return bind_tap(taps, SOCK_STREAM, &address, port);
        memcpy(diversion.prefix, address.bytes + 12, diversion.prefix_length = 4);
    } else if (!port && diversion.prefix_length) {
        diversion.port = 80;
        add_diversion(diversions, diversion);
        diversion.port = 443;
    }
    add_diversion(diversions, diversion);
    return 0;
}

static int listen_everywhere(struct taps *taps, int port)
{
    struct address any;
    address_parse("0.0.0.0", &any);
    return bind_tap(taps, SOCK_STREAM, &any, port) < 0 && (taps->late || errno != EADDRINUSE) ? -1
                                                                                              : 0;
}

static int open_listeners(struct taps *taps, const struct diversions *diversions)
{
    const struct address job = {{[10] = 0xff, 0xff, JOB_ADDRESS}};
    if (diversions->count == 0)
        return 0;
    if (netlink_divert(diversions->items, diversions->count) == 0)
        return bind_tap(taps, SOCK_STREAM, &job, DIVERT_PORT);
    taps->divert_error = errno;
    array_each (diversion, diversions) {
        /* The gate does not answer for a port that is granted, and most then have no listener. */
        if (!diversion->port && netlink_make_all_local() < 0)
            return -1;
        if (listen_everywhere(taps, diversion->port ? diversion->port : 80) < 0 ||
            (!diversion->port && listen_everywhere(taps, 443) < 0))
            return -1;
    }
    return 0;
}

int taps_open(struct taps *taps, const struct job *job, struct error *err)
{
    struct address resolver;
    address_parse(RESOLVER_ADDRESS, &resolver);
    if (netlink_route_all_to_loopback() < 0 || open_watches(taps) < 0 ||
        bind_tap(taps, SOCK_DGRAM, &resolver, RESOLVER_PORT) < 0)
        return error_errno(err, "cannot connect the job's network to the gate");
    assign_link_local();
    const struct address loopback = {{[10] = 0xff, 0xff, IN_LOOPBACKNET, 0, 0, 1}};
    if (job->provider.api && bind_tap(taps, SOCK_STREAM, &loopback, BROKER_PORT) < 0)
        return error_errno(err, "cannot listen for the broker");
    auto_strings struct strings grants = {0};
    strings_add_all(&grants, &job->grants.network);
    credentials_add_hosts(&job->grants.credentials, &grants);
    return taps_listen(taps, &grants, err);
}

int taps_listen(struct taps *taps, const struct strings *grants, struct error *err)
{
    struct diversions diversions = {0};
    int status = 0;
    strings_each (grant, grants) {
        if (status == 0 && plan_grant(taps, &diversions, grant) < 0)
            status = error_errno(err, "cannot listen for --network %s", grant);
    }
    if (status == 0 && open_listeners(taps, &diversions) < 0)
        status = error_errno(err, "cannot listen on the granted ports");
    free_at(&diversions.items);
    return status;
}
