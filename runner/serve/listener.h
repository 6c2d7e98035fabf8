/* The server's listening socket. */
#pragma once

#include "common/error.h"

struct listener {
    int fd;
    char *host; /* as it was given, in one spelling; the caller frees it */
    int port;
    bool loopback, everywhere;
};

/* A `port` of 0 takes any that is free. */
int listener_open(struct listener *listener, const char *host, int port, struct error *err);
void listener_close(struct listener *listener);
