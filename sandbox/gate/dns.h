/* DNS messages: reading a job's query, and answering it. No query is ever passed on. */
#pragma once

#include <stdint.h>

#include "common/buffer.h"

#define DNS_TYPE_A 1
#define DNS_TYPE_PTR 12
#define DNS_TYPE_AAAA 28
#define DNS_TYPE_HTTPS 65

struct dns_query {
    /* The caller frees it. Dots within a label, and bytes that do not print, are \DDD. */
    char *name;
    int type;
    size_t length; /* of the header and the question */
};

/* Returns false for anything but a query with one question. */
bool dns_read_query(const uint8_t *message, size_t length, struct dns_query *query);

/* With no `address` (four bytes), a name that `exists` gets an answer with no record. */
void dns_write_answer(const uint8_t *message, const struct dns_query *query, bool exists,
                      const uint8_t *address, struct buffer *answer);
