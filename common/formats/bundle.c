#include "common/formats/bundle.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zip.h>

#include "common/file.h"
#include "common/path.h"
#include "common/utf8.h"

/* A parsed document takes several times its size. */
#define FILE_LIMIT (256 * MIB)
#define ENTRY_LIMIT (64 * MIB)
#define UNPACKED_LIMIT_GIB 16

static bool has_extension(const char *name, const char *extension)
{
    const char *dot = strrchr(name, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

bool bundle_is_named(const char *name)
{
    return has_extension(name, ".json") || has_extension(name, ".zip");
}

bool bundle_is_zip(int fd)
{
    char start[4];
    return pread(fd, start, sizeof(start), 0) == sizeof(start) &&
           (memcmp(start, "PK\3\4", sizeof(start)) == 0 ||
            memcmp(start, "PK\5\6", sizeof(start)) == 0);
}

static void close_archive(zip_t **archive)
{
    if (*archive)
        zip_discard(*archive);
}

static void close_entry(zip_file_t **entry)
{
    if (*entry)
        zip_fclose(*entry);
}

static int refuse(zip_error_t *cause, struct error *err)
{
    if (zip_error_code_zip(cause) == ZIP_ER_NOPASSWD)
        return error_set(err, "it is encrypted");
    if (zip_error_code_zip(cause) == ZIP_ER_NOZIP)
        return error_set(err, "the zip is damaged: it is cut short, and has no list of its files");
    bool ours = zip_error_system_type(cause) == ZIP_ET_SYS;
    return error_set(err, "%s: %s", ours ? "cannot read the zip" : "the zip is damaged",
                     zip_error_strerror(cause));
}

static zip_t *open_archive(int fd, int flags, struct error *err)
{
    int code = 0;
    auto_close int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    zip_t *archive = zip_fdopen(copy, flags, &code);
    if (archive) {
        copy = -1; /* libzip has closed it */
        return archive;
    }
    zip_error_t cause;
    zip_error_init_with_code(&cause, code);
    refuse(&cause, err);
    zip_error_fini(&cause);
    return NULL;
}

static int read_entry(zip_t *archive, const zip_stat_t *stated, struct buffer *out,
                      struct error *err)
{
    /* Other methods can make far more of one byte. */
    if (stated->comp_method != ZIP_CM_STORE && stated->comp_method != ZIP_CM_DEFLATE)
        return error_set(err, "it is packed with method %u, not with deflate", stated->comp_method);
    if (stated->size > ENTRY_LIMIT || stated->comp_size > ENTRY_LIMIT)
        return error_set(err, "it is larger than the limit of %zu MiB", ENTRY_LIMIT / MIB);
    cleanup(close_entry) zip_file_t *entry = zip_fopen_index(archive, stated->index, 0);
    if (!entry)
        return refuse(zip_get_error(archive), err);
    buffer_resize(out, 0);
    char beyond;
    zip_int64_t length = zip_fread(entry, buffer_reserve(out, stated->size), stated->size);
    /* The checksum is compared only when a read meets the end. */
    zip_int64_t excess = length < 0 ? -1 : zip_fread(entry, &beyond, 1);
    if (excess < 0)
        return refuse(zip_file_get_error(entry), err);
    if (excess || (zip_uint64_t)length != stated->size)
        return error_set(err, "the zip is damaged: the file does not unpack to its stated size");
    buffer_resize(out, stated->size);
    return 0;
}

static bool starts_as_json(zip_t *archive, zip_uint64_t index)
{
    char start[64] = {0};
    cleanup(close_entry) zip_file_t *entry = zip_fopen_index(archive, index, 0);
    if (entry && zip_fread(entry, start, sizeof(start) - 1) < 0)
        return false;
    const char *first = start + strspn(start, UTF8_BOM " \t\r\n");
    return *first == '{' || *first == '[';
}

/* A name has no checksum, and damage to it would have a document passed over. Only the entry's
 * second header shows that. libzip's comparison of the two also refuses sound zips that were
 * written to a pipe, so it is kept for a zip in which we did pass over some JSON. */
static int check_names(int fd, struct error *err)
{
    cleanup(close_archive) zip_t *archive = open_archive(fd, ZIP_CHECKCONS, err);
    return archive ? 0 : error_fix(err, "pack it again, with only files that are named *.json");
}

static int read_zip(int fd, bundle_visitor *visit, void *context, struct error *err)
{
    struct stat whole;
    if (fstat(fd, &whole) < 0)
        return error_errno(err, "cannot read the zip");
    cleanup(close_archive) zip_t *archive = open_archive(fd, 0, err);
    if (!archive)
        return -1;
    auto_buffer struct buffer document = {0};
    uint64_t packed = 0, unpacked = 0;
    bool doubtful = false;
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); i++) {
        zip_stat_t entry;
        if (zip_stat_index(archive, (zip_uint64_t)i, ZIP_FL_ENC_RAW, &entry) < 0)
            return refuse(zip_get_error(archive), err);
        /* macOS adds a hidden twin of each file that it packs. */
        if (!bundle_is_named(entry.name) || *path_name(entry.name) == '.') {
            doubtful = doubtful || starts_as_json(archive, entry.index);
            continue;
        }
        if (has_extension(entry.name, ".zip"))
            return error_set(err, "%s: a zip within a zip cannot be read", entry.name);
        /* Entries that share their bytes are how a small archive unpacks without end. */
        if ((packed += entry.comp_size) > (uint64_t)whole.st_size)
            return error_set(err, "the zip is damaged: its files overlap");
        if (read_entry(archive, &entry, &document, err) < 0 || visit(context, &document, err) < 0)
            return error_context(err, "%s", entry.name);
        if ((unpacked += entry.size) > (uint64_t)UNPACKED_LIMIT_GIB * GIB)
            return error_set(err, "it unpacks to more than %d GiB", UNPACKED_LIMIT_GIB);
    }
    return doubtful ? check_names(fd, err) : 0;
}

int bundle_read(int fd, bundle_visitor *visit, void *context, struct error *err)
{
    if (bundle_is_zip(fd))
        return read_zip(fd, visit, context, err);
    auto_buffer struct buffer document = {0};
    if (lseek(fd, 0, SEEK_SET) == 0 && read_all(fd, FILE_LIMIT, &document) == 0)
        return visit(context, &document, err);
    if (errno != EFBIG)
        return error_errno(err, "cannot read it");
    error_set(err, "it is larger than the limit of %zu MiB", FILE_LIMIT / MIB);
    return error_fix(err, "split it into a folder or a zip of smaller files");
}
