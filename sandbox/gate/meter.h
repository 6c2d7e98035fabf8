/* Reading a provider's use of tokens from its reply, as that arrives. A zeroed struct is ready. */
#pragma once

#include "policy/apis.h"

struct meter {
    struct buffer line;  /* of a stream, not yet ended */
    struct buffer whole; /* for a reply that is one JSON value on many lines */
    struct tokens tokens;
};

void meter_add(struct meter *meter, const char *bytes, size_t length);
/* Reads what is left, and frees the buffers. */
void meter_end(struct meter *meter);
