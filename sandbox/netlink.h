/* Configuring the current network namespace. Each returns -1 with errno set. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Gives loopback the job's address, and delivers packets for every IPv4 address there. */
int netlink_route_all_to_loopback(void);
/* The kernel then refuses what finds no listener, but the job can bind any address. */
int netlink_make_all_local(void);

/* Connections to addresses that start with `prefix`, on `port`, or on any port if that is 0. */
struct diversion {
    uint8_t prefix[4];
    size_t prefix_length;
    int port;
};

/* Hands such connections to the listener on DIVERT_PORT with nftables' TPROXY. Unlike a listener
 * on each port, that leaves every port free for the job's own servers. */
int netlink_divert(const struct diversion *diversions, size_t count);
