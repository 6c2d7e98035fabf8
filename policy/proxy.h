/* The host's own proxy settings, as curl reads them. A proxy owns its members. */
#pragma once

#include "common/error.h"

struct proxy {
    char *host; /* NULL for no proxy */
    int port;
    char *authorization; /* a whole header line, or "" */
};

/* Reads [http://][USER:PASSWORD@]HOST[:PORT]. NULL or "" is no proxy. No error repeats the URL. */
int proxy_parse(const char *url, struct proxy *proxy, struct error *err);
void proxy_free(struct proxy *proxy);

/* Whether a NO_PROXY list (which may be NULL) exempts a destination. It takes "*", names with
 * their subdomains, addresses and ranges, each with an optional port. */
bool proxy_exempts(const char *list, const char *host, int port);
