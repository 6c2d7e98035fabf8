/* HTTP, through libmicrohttpd: connections, their limits, and the checks that come before any
 * handler. It runs in the caller's own loop. */
#pragma once

#include "runner/serve/listener.h"
#include "runner/serve/server.h"

struct http;

/* Takes over the listener's descriptor, and borrows the rest. */
struct http *http_start(struct server *server, struct listener *listener, struct error *err);

/* Call http_work when this descriptor is readable, or after this timeout for poll. */
int http_descriptor(const struct http *http);
int http_timeout(const struct http *http);
void http_work(struct http *http);

/* Gives streams a last turn, and closes every connection. Takes NULL too. */
void http_stop(struct http **stopped);
