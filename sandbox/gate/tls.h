/* Reading the server name from the hello that opens a TLS connection. */
#pragma once

#include <stdint.h>

#include "common/memory.h"
#include "sandbox/gate/reading.h"

/* Whether a connection to `port` opens with a record of any type; incomplete while it might. */
enum reading tls_read_opening(const uint8_t *bytes, size_t length, int port);

/* The hello may span records. When it is done, `name` is NULL if the hello has none, and otherwise
 * the caller frees it. */
enum reading tls_read_hello(const uint8_t *bytes, size_t length, char **name);
