#include "common/id.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "common/clock.h"
#include "common/memory.h"

#define SHORT_LENGTH 8

char *id_new(void)
{
    uint64_t now = (uint64_t)clock_wall_ms(), bits[2];
    if (getrandom(bits, sizeof(bits), 0) != sizeof(bits))
        abort();
    return format("%08" PRIx64 "-%04" PRIx64 "-7%03" PRIx64 "-%04" PRIx64 "-%012" PRIx64, now >> 16,
                  now & 0xffff, bits[0] & 0xfff, 0x8000 | (bits[0] >> 12 & 0x3fff), bits[1] >> 16);
}

const char *id_short(const char *id)
{
    size_t length = strlen(id);
    return length > SHORT_LENGTH ? id + length - SHORT_LENGTH : id;
}
