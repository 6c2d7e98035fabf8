/* One HTTP request to the broker, and what its response says about trying again. */
#pragma once

#include <stdint.h>

#include "common/buffer.h"
#include "common/error.h"

#define RESPONSE_LIMIT (4 * MIB)

/* Owns the body. */
struct exchange {
    long status;
    struct buffer body;
    bool may_retry;
    int64_t retry_after_ms; /* negative if the server named no time */
};

/* Posts JSON. Any status is a success: an error means that no whole response came, and even then
 * the last two members are set. `headers` is NULL-terminated. */
int exchange_post(const char *url, const char *const *headers, const char *body,
                  int64_t deadline_ms, struct exchange *exchange, struct error *err);
void exchange_free(struct exchange *exchange);
