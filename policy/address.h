/* IP addresses, and which of them a granted name may lead to. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>

/* IPv4 is held as ::ffff:a.b.c.d. */
struct address {
    unsigned char bytes[16];
};

union endpoint {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

bool address_parse(const char *text, struct address *address);
/* The caller frees it. */
char *address_text(const struct address *address);
bool address_is_v4(const struct address *address);
/* Whether the first `bits` of the 128 are equal. */
bool address_within(const struct address *address, const struct address *first, int bits);

/* Gives the port, or -1 if it is no IP endpoint. */
int address_from_socket(const struct sockaddr *socket_address, struct address *address);
socklen_t address_to_socket(const struct address *address, int port, union endpoint *endpoint);

enum address_kind {
    ADDRESS_PUBLIC,
    ADDRESS_PRIVATE,
    ADDRESS_LOOPBACK,
    ADDRESS_LINK_LOCAL, /* with the clouds' metadata services that lie outside that range */
    ADDRESS_UNUSABLE,   /* multicast, broadcast and reserved */
};

/* An IPv6 address that embeds an IPv4 one (NAT64, 6to4) has the kind of that. */
enum address_kind address_kind(const struct address *address);

/* Why a name must not lead to `address`, such as "a loopback address"; or NULL if it may.
 * `own` is the host's addresses, and `wildcard` says that the operator did not name the name. */
const char *address_refusal(const struct address *address, bool wildcard, const struct address *own,
                            size_t own_count);
