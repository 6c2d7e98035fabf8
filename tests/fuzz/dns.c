#include "sandbox/gate/dns.h"

#include <ctype.h>

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct dns_query query;
    if (!dns_read_query(bytes, length, &query))
        return 0;
    auto_free char *name = query.name;
    assert(*name && query.length <= length);
    for (const char *at = name; *at; at++)
        assert(isgraph((unsigned char)*at));
    auto_buffer struct buffer answer = {0};
    dns_write_answer(bytes, &query, true, (const uint8_t[4]){0}, &answer);
    /* It fits any client's datagram, and is never taken for a query. */
    assert(answer.length <= 512);
    assert(!dns_read_query((const uint8_t *)answer.data, answer.length, &query));
    return 0;
}
