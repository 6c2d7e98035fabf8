/* Network grants: reading them as people type them, and matching a destination against them.
 *
 * A grant is held in one spelling: "example.org", "*.example.org" or "*", each with an optional
 * ":PORT"; or "192.0.2.1:PORT" or "[2001:db8::1]:PORT". Without a port a name or suffix has ports
 * 80 and 443, and "*" has all. A `char *` result is the caller's to free. */
#pragma once

#include "common/error.h"
#include "common/text.h"
#include "policy/address.h"

bool host_is_ascii(const char *text);
/* Lower case, ASCII, no trailing dot. NULL if `text` is no host name; an address is none. */
char *host_name(const char *text);
/* The same, or an address in its usual spelling, without brackets. */
char *host_or_address(const char *text);
/* "host:port", with brackets around an IPv6 address. */
char *host_with_port(const char *host, int port);
/* Splits "host", "host:port" or "[address]:port". `port` is 0 if absent; NULL if malformed. */
char *host_split(const char *text, int *port);

/* Appends the grants that one --network value stands for. */
int hosts_parse(const char *text, struct strings *grants, struct error *err);
/* Adds the name of each preset, with its "@". */
void hosts_presets(struct strings *names);

enum host_match {
    HOST_DENIED,
    HOST_WILDCARD, /* the operator did not name it */
    HOST_NAMED,
};

/* `host` is from host_or_address. A `port` of 0 asks about any port. */
enum host_match hosts_match(const struct strings *grants, const char *host, int port);
/* The narrowest grant that allows a destination. A `port` of 0 stands for the web's two. */
char *hosts_grant_for(const char *host, int port);

/* Reads --resolve's NAME=ADDRESS[:PORT], and gives it in one spelling. */
char *resolve_parse(const char *text, struct error *err);
/* Looks a name up in such a list. `port` is changed only if the entry has one. */
bool resolve_find(const struct strings *resolves, const char *name, struct address *address,
                  int *port);
