/* The three ways in which a job knocks: a DNS query, an attempt that finds no listener, and a
 * connection that reaches us. */
#include <errno.h>
#include <netinet/ip.h>
#include <string.h>

#include "sandbox/gate/dns.h"
#include "sandbox/gate/gate.h"
#include "sandbox/gate/layout.h"
#include "sandbox/gate/unreachable.h"

static const struct address name_range = {{[10] = 0xff, 0xff, NAME_RANGE}};

/* Gives the name's number, or -1 if it gets no address. */
static int judge_query(struct gate *gate, const struct dns_query *query)
{
    auto_free char *name = host_name(query->name);
    if (name && hosts_match(gate->routes.grants, name, 0))
        return tally_number_name(&gate->tally, name, true);
    /* Programs look up addresses, their own included, only to print them. */
    if (query->type == DNS_TYPE_PTR && name && text_ends(name, ".arpa"))
        return -1;
    /* One lookup asks for these beside the IPv4 address. */
    bool companion = query->type == DNS_TYPE_AAAA || query->type == DNS_TYPE_HTTPS;
    if (!name || text_is(name, "localhost")) {
        tally_deny(&gate->tally, name ? name : query->name, !companion, NULL,
                   "no flag allows this: it is not a host's name");
        return -1;
    }
    tally_deny_lookup(&gate->tally, name, !companion);
    /* An address allows nothing. It has the job show its port, which an approval must name.
     * Tests count on it that no name in .invalid resolves (RFC 6761). */
    return gate->grantable && !text_ends(name, ".invalid")
               ? tally_number_name(&gate->tally, name, false)
               : -1;
}

bool gate_answer_query(struct gate *gate, int tap)
{
    uint8_t message[1500];
    union endpoint asker;
    socklen_t size = sizeof(asker);
    ssize_t length = recvfrom(tap, message, sizeof(message), 0, &asker.any, &size);
    struct dns_query query;
    if (length < 0 || !dns_read_query(message, (size_t)length, &query))
        return length >= 0;
    int number = judge_query(gate, &query), offset = FIRST_NAME + number;
    const uint8_t address[] = {NAME_RANGE, (uint8_t)(offset >> 8), (uint8_t)offset};
    auto_buffer struct buffer answer = {0};
    dns_write_answer(message, &query, number >= 0,
                     number >= 0 && query.type == DNS_TYPE_A ? address : NULL, &answer);
    sendto(tap, answer.data, answer.length, 0, &asker.any, size);
    free_at(&query.name);
    return true;
}

/* The name that an address stands for, or else the address itself. */
static char *host_at(struct gate *gate, const struct address *address)
{
    int number = (address->bytes[14] << 8 | address->bytes[15]) - FIRST_NAME;
    const char *name =
        address_within(address, &name_range, 112) ? tally_name(&gate->tally, number) : NULL;
    return name ? copy_text(name) : address_text(address);
}

static void deny_destination(struct gate *gate, const char *host, int port)
{
    auto_free char *target = host_with_port(host, port);
    auto_free char *grant = hosts_grant_for(host, port);
    auto_free char *hint =
        format("no prompt offers this address; --network %s would allow it", grant);
    /* One key must not be enough to hand over a cloud's credentials, or a service of this host. */
    struct address address;
    bool risky = address_parse(host, &address) &&
                 (address_kind(&address) > ADDRESS_PRIVATE || dial_is_own(&address));
    tally_deny(&gate->tally, target, 1, risky ? NULL : grant, hint);
}

static void deny_datagram(struct gate *gate, const char *host, int protocol, int port)
{
    /* A client tries HTTP/3 there, and falls back to what is granted. */
    if (protocol == IPPROTO_UDP && port == 443 && hosts_match(gate->routes.grants, host, port))
        return;
    auto_free char *target =
        protocol == IPPROTO_UDP ? format("%s:%d/udp", host, port) : format("%s/icmp", host);
    tally_deny(&gate->tally, target, 1, NULL, "no flag allows this: only TCP leaves a job");
}

bool gate_note_attempt(struct gate *gate, int tap)
{
    uint8_t packet[128];
    ssize_t length = recv(tap, packet, sizeof(packet), 0);
    size_t header = length > 0 ? (packet[0] & 0xfU) * 4 : 0;
    if (length < (ssize_t)sizeof(struct iphdr) || (size_t)length < header + 4)
        return length >= 0;
    struct address address = name_range;
    memcpy(address.bytes + 12, packet + offsetof(struct iphdr, daddr), 4);
    int protocol = packet[offsetof(struct iphdr, protocol)];
    int port = packet[header + 2] << 8 | packet[header + 3];
    auto_free char *host = host_at(gate, &address);
    if (protocol != IPPROTO_TCP) {
        unreachable_answer(tap, packet, (size_t)length);
        deny_datagram(gate, host, protocol, port);
        return true;
    }
    if (port && hosts_match(gate->routes.grants, host, port))
        return true;
    /* The job's kernel cannot refuse in the name of an address that is not its own. */
    unreachable_answer(tap, packet, (size_t)length);
    if (!port)
        return true;
    if (address_parse(host, &address) || hosts_match(gate->routes.grants, host, 0))
        deny_destination(gate, host, port);
    else
        tally_deny_dialling(&gate->tally, host, port);
    return true;
}

/* A bare reset looks like a passing fault of the network, which invites another try. */
static void refuse_tls(int client)
{
    static const uint8_t access_denied[] = {21, 3, 3, 0, 2, 2, 49};
    send(client, access_denied, sizeof(access_denied), MSG_NOSIGNAL);
}

bool gate_accept(struct gate *gate, int tap)
{
    auto_close int client = accept4(tap, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (client < 0)
        return errno == ECONNABORTED;
    /* A diverted connection keeps the address that the job dialled. */
    union endpoint dialled;
    socklen_t size = sizeof(dialled);
    struct address address;
    int port = getsockname(client, &dialled.any, &size) < 0
                   ? -1
                   : address_from_socket(&dialled.any, &address);
    auto_free char *host = port > 0 ? host_at(gate, &address) : NULL;
    if (gate->broker.provider.api && port == BROKER_PORT && text_is(host, "127.0.0.1")) {
        if (tally_admit(&gate->tally))
            broker_start(&gate->broker, take_fd(&client));
        return true;
    }
    /* The port may be granted only for another name. gate_note_attempt records that. */
    if (gate->grantable && port == 443 && !hosts_match(gate->routes.grants, host, port)) {
        refuse_tls(client);
        return true;
    }
    const struct credential_rule *rule =
        host ? credential_rules_find(&gate->credentials, host, port) : NULL;
    if (!host || !hosts_match(gate->routes.grants, host, port) || !tally_admit(&gate->tally))
        connection_reset(&client);
    else if (rule)
        intercept_start(gate, take_fd(&client), rule);
    else
        connection_start(gate, take_fd(&client), host, port);
    return true;
}
