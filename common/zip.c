#include "common/zip.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

/* Each record's signature and fixed size. Offsets within them are those of PKWARE's APPNOTE. */
#define LOCAL_MARK "PK\3\4"
#define LOCAL_SIZE 30
#define ENTRY_MARK "PK\1\2"
#define ENTRY_SIZE 46
#define END_MARK "PK\5\6"
#define END_SIZE 22
#define LOCATOR_MARK "PK\6\7"
#define LOCATOR_SIZE 20
#define END64_MARK "PK\6\6"
#define END64_SIZE 56

#define EXTRA_ZIP64 1
#define FLAG_ENCRYPTED 1
#define METHOD_STORED 0

#define damaged(err, cause) error_set(err, "the zip is damaged: %s", cause)

static uint64_t little(const void *record, size_t offset, size_t width)
{
    uint64_t value = 0;
    while (width--)
        value = value << 8 | ((const unsigned char *)record)[offset + width];
    return value;
}

static bool marked(const void *record, const char *mark)
{
    return memcmp(record, mark, strlen(mark)) == 0;
}

static int read_at(const struct zip *zip, uint64_t offset, void *bytes, size_t length,
                   struct error *err)
{
    if (offset > zip->size || length > zip->size - offset)
        return damaged(err, "a part of it lies beyond its end");
    ssize_t got = pread(zip->fd, bytes, length, (off_t)offset);
    if (got < 0)
        return error_errno(err, "cannot read the zip");
    return (size_t)got == length ? 0 : damaged(err, "it shrank while it was read");
}

static int read_record(const struct zip *zip, uint64_t offset, const char *mark, void *record,
                       size_t length, struct error *err)
{
    if (read_at(zip, offset, record, length, err) < 0)
        return -1;
    return marked(record, mark) ? 0 : damaged(err, "a header is not where it should be");
}

bool zip_recognise(int fd)
{
    char start[4];
    return pread(fd, start, sizeof(start), 0) == sizeof(start) &&
           (marked(start, LOCAL_MARK) || marked(start, END_MARK));
}

static int read_end(struct zip *zip, const char *end, bool has_locator, struct error *err)
{
    uint64_t length = little(end, 12, 4);
    zip->entries_left = little(end, 10, 2);
    zip->next = little(end, 16, 4);
    if (has_locator) {
        char end64[END64_SIZE];
        uint64_t offset = little(end - LOCATOR_SIZE, 8, 8);
        if (read_record(zip, offset, END64_MARK, end64, sizeof(end64), err) < 0)
            return -1;
        zip->entries_left = little(end64, 32, 8);
        length = little(end64, 40, 8);
        zip->next = little(end64, 48, 8);
    }
    if (zip->next > zip->size || length > zip->size - zip->next)
        return damaged(err, "its list of files lies beyond its end");
    zip->end = zip->next + length;
    return 0;
}

int zip_open(struct zip *zip, int fd, struct error *err)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return error_errno(err, "cannot read the zip");
    zip->fd = fd;
    zip->size = (uint64_t)status.st_size;
    /* Only a comment may follow the last record. */
    size_t length = LOCATOR_SIZE + END_SIZE + UINT16_MAX;
    if (length > zip->size)
        length = zip->size;
    auto_free char *tail = allocate(length, 1);
    if (read_at(zip, zip->size - length, tail, length, err) < 0)
        return -1;
    for (size_t after = length; after >= END_SIZE; after--) {
        const char *end = tail + after - END_SIZE;
        if (marked(end, END_MARK) && little(end, 20, 2) == length - after)
            return read_end(zip, end,
                            end - tail >= LOCATOR_SIZE && marked(end - LOCATOR_SIZE, LOCATOR_MARK),
                            err);
    }
    return damaged(err, "it is cut short, and has no list of its files");
}

/* A field that is all ones has its real value in the zip64 block, in this order. */
static void widen(struct zip *zip, const char *extra, size_t length)
{
    uint64_t *const fields[] = {&zip->unpacked, &zip->packed, &zip->offset};
    size_t at = 0;
    while (at + 4 <= length && little(extra, at, 2) != EXTRA_ZIP64)
        at += 4 + little(extra, at + 2, 2);
    at += 4;
    for (size_t i = 0; i < LENGTH(fields) && at + 8 <= length; i++) {
        if (*fields[i] == UINT32_MAX) {
            *fields[i] = little(extra, at, 8);
            at += 8;
        }
    }
}

/* Only its second copy shows damage to a name, which would have the entry passed over. */
static int check_local_header(struct zip *zip, struct error *err)
{
    auto_free char *local = allocate(LOCAL_SIZE + zip->name.length, 1);
    if (read_record(zip, zip->offset, LOCAL_MARK, local, LOCAL_SIZE + zip->name.length, err) < 0)
        return -1;
    if (little(local, 26, 2) != zip->name.length ||
        memcmp(local + LOCAL_SIZE, zip->name.data, zip->name.length) != 0)
        return damaged(err, "a file's two headers differ on its name");
    zip->offset += LOCAL_SIZE + zip->name.length + little(local, 28, 2);
    return 0;
}

int zip_next(struct zip *zip, struct error *err)
{
    if ((zip->next >= zip->end) != (zip->entries_left == 0))
        return damaged(err, "it does not have as many files as it says");
    if (!zip->entries_left)
        return 0;
    char entry[ENTRY_SIZE];
    if (read_record(zip, zip->next, ENTRY_MARK, entry, sizeof(entry), err) < 0)
        return -1;
    zip->flags = (unsigned)little(entry, 8, 2);
    zip->method = (unsigned)little(entry, 10, 2);
    zip->checksum = (uint32_t)little(entry, 16, 4);
    zip->packed = little(entry, 20, 4);
    zip->unpacked = little(entry, 24, 4);
    zip->offset = little(entry, 42, 4);
    size_t name_length = little(entry, 28, 2), extra_length = little(entry, 30, 2);
    buffer_resize(&zip->name, 0);
    char *name = buffer_reserve(&zip->name, name_length + extra_length);
    if (read_at(zip, zip->next + ENTRY_SIZE, name, name_length + extra_length, err) < 0)
        return -1;
    widen(zip, name + name_length, extra_length);
    buffer_resize(&zip->name, name_length);
    zip->next += ENTRY_SIZE + name_length + extra_length + little(entry, 32, 2);
    zip->entries_left--;
    return check_local_header(zip, err) < 0 ? -1 : 1;
}

static int inflate_entry(const struct zip *zip, char *into, struct error *err)
{
    auto_free unsigned char *packed = allocate(zip->packed, 1);
    if (read_at(zip, zip->offset, packed, zip->packed, err) < 0)
        return -1;
    z_stream stream = {
        .next_in = packed,
        .avail_in = (uInt)zip->packed,
        .next_out = (unsigned char *)into,
        .avail_out = (uInt)zip->unpacked,
    };
    if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
        return error_set(err, "cannot start zlib");
    bool whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && !stream.avail_out;
    inflateEnd(&stream);
    return whole ? 0 : damaged(err, "the file does not unpack to its stated size");
}

int zip_read(struct zip *zip, size_t limit, struct buffer *out, struct error *err)
{
    if (zip->flags & FLAG_ENCRYPTED)
        return error_set(err, "it is encrypted");
    if (zip->method != METHOD_STORED && zip->method != Z_DEFLATED)
        return error_set(err, "it is packed with method %u, not with deflate", zip->method);
    if (zip->unpacked > limit || zip->packed > limit)
        return error_set(err, "it is larger than the limit of %zu MiB", limit / MIB);
    /* Entries that share their bytes are how a small archive unpacks without end. */
    if ((zip->packed_total += zip->packed) > zip->size)
        return damaged(err, "its files overlap");
    buffer_resize(out, 0);
    char *into = buffer_reserve(out, zip->unpacked);
    if ((zip->method == METHOD_STORED ? read_at(zip, zip->offset, into, zip->unpacked, err)
                                      : inflate_entry(zip, into, err)) < 0)
        return -1;
    buffer_resize(out, zip->unpacked);
    if (crc32_z(0, (const unsigned char *)into, zip->unpacked) != zip->checksum)
        return damaged(err, "the file does not match its checksum");
    return 0;
}

void zip_close(struct zip *zip)
{
    buffer_free(&zip->name);
}
