/* Telling a git URL from a path, and which URLs skep will hand to git. */
#pragma once

#include "common/error.h"

/* As git would read it, except that a path which exists is never taken for host:path. */
bool url_recognise(const char *text);

/* Gives it without trailing slashes, for the caller to free. A refusal never quotes it. */
char *url_accept(const char *text, struct error *err);

/* Drops the user, the password and the query of each URL in a message; git does so only in some.
 * The caller frees the result. */
char *url_hide_credentials(const char *text);
