/* skep-gate: a job's only way out. It runs outside the job's network, confined, and serves the
 * sockets that pid 1 made inside (see layout.h). The settings never change once it has started. */
#pragma once

#include "policy/hosts.h"
#include "policy/proxy.h"
#include "sandbox/gate/broker.h"
#include "sandbox/gate/tally.h"

struct gate {
    struct strings grants;
    struct strings resolves;
    struct proxy http_proxy;
    struct proxy https_proxy;
    char *no_proxy;
    struct tally tally;
    struct broker broker;
};

/* doors.c: each takes one waiting thing from its kind of tap, or returns false if there is none. */
bool gate_answer_query(struct gate *gate, int tap);
bool gate_note_attempt(struct gate *gate, int tap);
bool gate_accept(struct gate *gate, int tap);

/* connection.c: relays a granted connection on a thread of its own. Takes over `client`. */
void connection_start(struct gate *gate, int client, const char *host, int port);
/* Closes a socket so that its peer sees a failure, not a clean end. */
void connection_reset(int *socket);

/* dial.c */

/* Also true if the addresses of this host cannot be listed. */
bool dial_is_own(const struct address *address);

/* The proxy that a destination goes through, or NULL. */
const struct proxy *dial_proxy_for(const struct gate *gate, const char *host, int port,
                                   bool is_http);

/* Finds the addresses that may be dialled for a granted destination. If the rules leave none, that
 * is recorded as a denial, and the error is a `usage` one. */
struct endpoints {
    union endpoint *items;
    size_t count;
};
int dial_resolve(struct gate *gate, const char *host, int port, const struct proxy *proxy,
                 struct endpoints *endpoints, struct error *err);
/* Gives a non-blocking socket to the first of them that answers. */
int dial_connect(const struct endpoints *endpoints, struct error *err);
/* Has a proxy turn `socket` into a tunnel. */
int dial_tunnel(int socket, const struct proxy *proxy, const char *host, int port,
                struct error *err);

/* confine.c: gives up all but the network. `user` is whom to become, or 0 to stay. */
int gate_confine(uid_t user, struct error *err);
