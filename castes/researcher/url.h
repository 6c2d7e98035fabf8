/* Web addresses, in one spelling that is safe to show. The struct owns its members. */
#pragma once

#include "common/error.h"

struct url {
    char *text; /* printable ASCII, with no credentials, fragment, quotes or angle brackets */
    char *host; /* as host_or_address gives it */
    int port;
    bool had_credentials;
};

/* Takes http and https, and gives a bare host https. An error never repeats a password. */
int url_parse(const char *text, struct url *url, struct error *err);
struct url url_copy(const struct url *url);
void url_free(struct url *url);
