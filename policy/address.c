#include "policy/address.h"

#include <arpa/inet.h>
#include <string.h>

#include "common/memory.h"

#define V4_AT 12
#define V4(...)                                                                                    \
    {                                                                                              \
        {                                                                                          \
            [10] = 0xff, 0xff, __VA_ARGS__                                                         \
        }                                                                                          \
    }
#define V4_BITS(bits) (96 + (bits))

struct range {
    struct address first;
    int bits;
    enum address_kind kind;
};

/* The first match decides. */
static const struct range ranges[] = {
    {V4(127), V4_BITS(8), ADDRESS_LOOPBACK},
    {V4(0), V4_BITS(8), ADDRESS_LOOPBACK}, /* Linux takes 0.0.0.0 and :: for this host */
    {{{0}}, 127, ADDRESS_LOOPBACK},
    {V4(169, 254), V4_BITS(16), ADDRESS_LINK_LOCAL},
    {{{0xfe, 0x80}}, 10, ADDRESS_LINK_LOCAL},
    {V4(100, 100, 100, 200), 128, ADDRESS_LINK_LOCAL},    /* Alibaba */
    {V4(168, 63, 129, 16), 128, ADDRESS_LINK_LOCAL},      /* Azure */
    {{{0xfd, 0x00, 0x0e, 0xc2}}, 32, ADDRESS_LINK_LOCAL}, /* AWS */
    {V4(10), V4_BITS(8), ADDRESS_PRIVATE},
    {V4(100, 64), V4_BITS(10), ADDRESS_PRIVATE},
    {V4(172, 16), V4_BITS(12), ADDRESS_PRIVATE},
    {V4(192, 0, 0), V4_BITS(24), ADDRESS_PRIVATE},
    {V4(192, 168), V4_BITS(16), ADDRESS_PRIVATE},
    {V4(198, 18), V4_BITS(15), ADDRESS_PRIVATE},
    {V4(255, 255, 255, 255), 128, ADDRESS_UNUSABLE},
    {V4(240), V4_BITS(4), ADDRESS_PRIVATE}, /* reserved, and used inside some clouds */
    {V4(224), V4_BITS(4), ADDRESS_UNUSABLE},
    {V4(0), V4_BITS(0), ADDRESS_PUBLIC},
    {{{0xfc}}, 7, ADDRESS_PRIVATE},
    {{{0xfe, 0xc0}}, 10, ADDRESS_PRIVATE},
    {{{0x00, 0x64, 0xff, 0x9b, 0x00, 0x01}}, 48, ADDRESS_PRIVATE},
    {{{0x20, 0x01, 0x00, 0x00}}, 32, ADDRESS_PRIVATE}, /* Teredo leads anywhere */
    {{{0x20}}, 3, ADDRESS_PUBLIC},
};

static const struct {
    struct address first;
    int bits;
    size_t at;
} embeddings[] = {
    {{{0x00, 0x64, 0xff, 0x9b}}, 96, V4_AT},
    {{{0x20, 0x02}}, 16, 2},
};

bool address_within(const struct address *address, const struct address *first, int bits)
{
    size_t whole = (size_t)bits / 8;
    return memcmp(address->bytes, first->bytes, whole) == 0 &&
           (bits % 8 == 0 || (address->bytes[whole] ^ first->bytes[whole]) >> (8 - bits % 8) == 0);
}

static struct address from_v4(const void *bytes)
{
    struct address address = V4(0);
    memcpy(address.bytes + V4_AT, bytes, 4);
    return address;
}

bool address_is_v4(const struct address *address)
{
    return address_within(address, &(struct address)V4(0), V4_BITS(0));
}

bool address_parse(const char *text, struct address *address)
{
    struct in_addr v4;
    if (inet_pton(AF_INET, text, &v4) != 1)
        return inet_pton(AF_INET6, text, address->bytes) == 1;
    *address = from_v4(&v4);
    return true;
}

char *address_text(const struct address *address)
{
    char text[INET6_ADDRSTRLEN];
    bool v4 = address_is_v4(address);
    inet_ntop(v4 ? AF_INET : AF_INET6, address->bytes + (v4 ? V4_AT : 0), text, sizeof(text));
    return copy_text(text);
}

int address_from_socket(const struct sockaddr *socket_address, struct address *address)
{
    const struct sockaddr_in *v4 = (const void *)socket_address;
    const struct sockaddr_in6 *v6 = (const void *)socket_address;
    if (!socket_address)
        return -1;
    if (socket_address->sa_family == AF_INET) {
        *address = from_v4(&v4->sin_addr);
        return ntohs(v4->sin_port);
    }
    if (socket_address->sa_family != AF_INET6)
        return -1;
    memcpy(address->bytes, &v6->sin6_addr, sizeof(address->bytes));
    return ntohs(v6->sin6_port);
}

socklen_t address_to_socket(const struct address *address, int port, union endpoint *endpoint)
{
    if (address_is_v4(address)) {
        endpoint->v4 =
            (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
        memcpy(&endpoint->v4.sin_addr, address->bytes + V4_AT, 4);
        return sizeof(endpoint->v4);
    }
    endpoint->v6 =
        (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons((uint16_t)port)};
    memcpy(&endpoint->v6.sin6_addr, address->bytes, sizeof(address->bytes));
    return sizeof(endpoint->v6);
}

static struct address unwrap(const struct address *address)
{
    for (size_t i = 0; i < LENGTH(embeddings); i++) {
        if (address_within(address, &embeddings[i].first, embeddings[i].bits))
            return from_v4(address->bytes + embeddings[i].at);
    }
    return *address;
}

enum address_kind address_kind(const struct address *address)
{
    struct address plain = unwrap(address);
    for (size_t i = 0; i < LENGTH(ranges); i++) {
        if (address_within(&plain, &ranges[i].first, ranges[i].bits))
            return ranges[i].kind;
    }
    return ADDRESS_UNUSABLE;
}

const char *address_refusal(const struct address *address, bool wildcard, const struct address *own,
                            size_t own_count)
{
    enum address_kind kind = address_kind(address);
    struct address plain = unwrap(address);
    if (kind == ADDRESS_LOOPBACK)
        return "a loopback address";
    if (kind == ADDRESS_LINK_LOCAL)
        return "a link-local or metadata address";
    if (kind == ADDRESS_UNUSABLE)
        return "a reserved address";
    for (size_t i = 0; i < own_count; i++) {
        if (address_within(address, &own[i], 128) || address_within(&plain, &own[i], 128))
            return "an address of this host";
    }
    return wildcard && kind == ADDRESS_PRIVATE ? "a private address, which no wildcard grants"
                                               : NULL;
}
