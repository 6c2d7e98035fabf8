/* Unary gRPC calls, over libcurl's HTTP/2. */
#pragma once

#include <curl/curl.h>

#include "common/buffer.h"
#include "common/error.h"

enum grpc_status {
    GRPC_OK = 0,
    GRPC_CANCELLED = 1,
    GRPC_UNKNOWN = 2,
    GRPC_DEADLINE_EXCEEDED = 4,
    GRPC_NOT_FOUND = 5,
    GRPC_PERMISSION_DENIED = 7,
    GRPC_RESOURCE_EXHAUSTED = 8,
    GRPC_ABORTED = 10,
    GRPC_INTERNAL = 13,
    GRPC_UNAVAILABLE = 14,
    GRPC_UNAUTHENTICATED = 16,
};

/* It borrows its pointers, of which all but the address may be NULL. */
struct endpoint {
    const char *address; /* HOST:PORT */
    bool tls;
    const char *authorities, *certificate, *private_key; /* paths */
    const char *server_name;
    const char *api_key;
    const char *api_key_file; /* read for each call, so that the key can be replaced */
};

/* Refuses what could not work, and turns TLS on if any other setting needs it. */
int endpoint_check(struct endpoint *endpoint, struct error *err);

/* It keeps its connection between calls. */
struct channel {
    const struct endpoint *endpoint;
    CURL *curl; /* NULL at first */
};

void channel_close(struct channel *channel);

struct grpc_call {
    const char *path;   /* /SERVICE/METHOD */
    const char *header; /* one more, as NAME: VALUE */
    const struct buffer *request;
    int64_t timeout_ms;
    int interrupt; /* the call is given up once this is readable; may be -1 */
};

/* Fills in the reply's message. On failure `err->number` is a grpc_status. */
int grpc_call(struct channel *channel, const struct grpc_call *call, struct buffer *reply,
              struct error *err);

/* Its last step: appends the one message that a body must hold. */
int grpc_unframe(const struct buffer *body, struct buffer *reply, struct error *err);

/* Whether the same call may succeed later. */
bool grpc_may_pass(int status);
