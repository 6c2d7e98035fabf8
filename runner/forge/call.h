/* One call to a forge's API, with its redirects, waits and errors. */
#pragma once

#include "common/json.h"
#include "runner/forge/site.h"

#define FORGE_LONGEST_REPLY (32 * MIB)

/* Owns its members. */
struct forge_reply {
    long status; /* 0 if none came */
    struct strings headers;
    struct buffer body;
    bool may_pass; /* it failed in a way that another try might not */
};

void forge_reply_free(struct forge_reply *reply);

struct forge_client;

/* Makes one request, a POST if there is a `body`, and fills a zeroed reply. It follows no redirect.
 * Any status is a success. */
typedef int forge_sender(const struct forge_client *client, const char *url, const char *body,
                         struct forge_reply *reply, struct error *err);
/* send.c. Only skep-remote may name it, as it brings libcurl. */
forge_sender forge_send;

/* It borrows `send` and `progress`, and owns the rest. */
struct forge_client {
    struct site site;
    forge_sender *send;
    char *authorities; /* a file of certificates; NULL for the system's */
    FILE *progress;    /* where a long wait is announced; may be NULL */
    int64_t waited_ms;
};

/* It borrows the first group, and owns `reply`. */
struct forge_call {
    const char *path;  /* from the API, with its query */
    const cJSON *body; /* NULL for a GET */
    bool once;         /* not to be sent again if it may have arrived */

    struct forge_reply reply; /* the last */
};

#define auto_forge_call cleanup(forge_call_free)
#define FORGE_TRIES 3

/* Gives the JSON of a reply that says 2xx, for the caller to free. Neither that nor an error holds
 * the token. */
cJSON *forge_call(struct forge_client *client, struct forge_call *call, struct error *err);
void forge_call_free(struct forge_call *call);
/* Waits before another try of a call that failed so many times, in a way that may pass. If that
 * would take too long, it adds to the error instead. */
int forge_wait(struct forge_client *client, const struct forge_reply *reply, int failures,
               struct error *err);
