#include "runner/serve/listener.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>

#include "policy/hosts.h"

static void free_addresses(struct addrinfo **addresses)
{
    if (*addresses)
        freeaddrinfo(*addresses);
}

static int describe(struct listener *listener, struct error *err)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } bound = {.v6 = {0}};
    if (getsockname(listener->fd, &bound.any, &(socklen_t){sizeof(bound)}) < 0)
        return error_errno(err, "cannot tell where the server listens");
    bool v4 = bound.any.sa_family == AF_INET;
    uint32_t address = ntohl(bound.v4.sin_addr.s_addr);
    listener->port = ntohs(v4 ? bound.v4.sin_port : bound.v6.sin6_port);
    listener->loopback =
        v4 ? address >> 24 == IN_LOOPBACKNET : IN6_IS_ADDR_LOOPBACK(&bound.v6.sin6_addr);
    listener->everywhere = v4 ? !address : IN6_IS_ADDR_UNSPECIFIED(&bound.v6.sin6_addr);
    return 0;
}

int listener_open(struct listener *listener, const char *host, int port, struct error *err)
{
    bool bracketed = *host == '[' && text_ends(host, "]");
    auto_free char *bare = bracketed ? copy_span(host + 1, strlen(host) - 2) : copy_text(host);
    if (!(listener->host = host_or_address(bare))) {
        error_usage(err, "--host takes an address or a name, not \"%s\"", host);
        return error_fix(err, "give the port with --port");
    }
    auto_free char *service = format("%d", port);
    auto_free char *place = host_with_port(listener->host, port);
    cleanup(free_addresses) struct addrinfo *found = NULL;
    int status = getaddrinfo(listener->host, service,
                             &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status != 0)
        return error_usage(err, "cannot listen on %s: %s", place, gai_strerror(status));
    listener->fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener->fd >= 0 &&
        setsockopt(listener->fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener->fd, found->ai_addr, found->ai_addrlen) == 0 &&
        listen(listener->fd, SOMAXCONN) == 0)
        return describe(listener, err);
    error_errno(err, "cannot listen on %s", place);
    return error_fix(err, "choose another with --%s",
                     err->number == EADDRNOTAVAIL ? "host" : "port");
}

void listener_close(struct listener *listener)
{
    close_at(&listener->fd);
    free_at(&listener->host);
}
