/* Checks what a job sends on one connection, and does no I/O. A granted address may serve many
 * sites, so a TLS hello, and each plain HTTP request, must name the granted one. Any other
 * protocol passes unread. The struct owns `held` and `refused`. */
#pragma once

#include <stdint.h>

#include "common/buffer.h"
#include "common/text.h"

enum inspecting {
    INSPECTING_OPENING,
    INSPECTING_HELLO,
    INSPECTING_HEAD,
    INSPECTING_BODY,
    INSPECTING_CHUNK_SIZE,
    INSPECTING_CHUNK_END,
    INSPECTING_TRAILER,
    INSPECTING_NOTHING,
};

struct inspector {
    const char *host;
    int port;
    const struct strings *grants; /* on a connection to an address, any granted name will do */
    /* If not NULL, plain requests are written for a forward proxy. */
    const char *proxy_authorization;

    enum inspecting state;
    enum inspecting after_request;
    bool is_http;
    bool released; /* an opening that cannot be told yet is no longer held back */
    struct buffer held;
    size_t judged; /* bytes at the start of `held` that are dealt with; 0 between calls */
    size_t passed; /* bytes after those that have gone on unjudged */
    uint64_t remaining;
    bool chunked;
    bool past_first_request;

    const char *refusal; /* why the connection must end */
    char *refused;       /* the other name that was asked for, if that is why */
};

/* Appends to `out` whatever may now go on. Returns false once there is a refusal. */
bool inspector_feed(struct inspector *inspector, const char *bytes, size_t length,
                    struct buffer *out);

/* For a client that has sent a few bytes, or none, and waits. The start of a request line tells a
 * server nothing until the line ends, and the end is still held back. */
void inspector_release(struct inspector *inspector, struct buffer *out);

void inspector_free(struct inspector *inspector);
