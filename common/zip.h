/* Reading a zip archive, zip64 included, one entry at a time. A program that does needs zlib. */
#pragma once

#include <stdint.h>

#include "common/buffer.h"
#include "common/error.h"

/* It borrows `fd`, and owns `name`. */
struct zip {
    int fd;
    uint64_t size;
    uint64_t next, end; /* within the list of entries */
    uint64_t entries_left;
    uint64_t packed_total;
    /* The current entry. */
    struct buffer name;
    uint64_t offset, packed, unpacked;
    uint32_t checksum;
    unsigned method, flags;
};

#define auto_zip cleanup(zip_close)

/* Whether the file starts as an archive does. */
bool zip_recognise(int fd);
/* Fills a zeroed struct. */
int zip_open(struct zip *zip, int fd, struct error *err);
/* Returns 1 at the next entry, and 0 after the last. */
int zip_next(struct zip *zip, struct error *err);
/* Replaces `out` with the current entry, checked against its length and checksum. */
int zip_read(struct zip *zip, size_t limit, struct buffer *out, struct error *err);
void zip_close(struct zip *zip);
