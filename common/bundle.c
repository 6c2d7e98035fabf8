#include "common/bundle.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/path.h"
#include "common/zip.h"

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

static int read_zip(int fd, bundle_visitor *visit, void *context, struct error *err)
{
    auto_zip struct zip zip = {0};
    auto_buffer struct buffer document = {0};
    uint64_t unpacked = 0;
    int status = zip_open(&zip, fd, err);
    while (status >= 0 && (status = zip_next(&zip, err)) > 0) {
        const char *name = buffer_text(&zip.name);
        /* macOS adds a hidden twin of each file that it packs. */
        if (!bundle_is_named(name) || *path_name(name) == '.')
            continue;
        if (has_extension(name, ".zip"))
            return error_set(err, "%s: a zip within a zip cannot be read", name);
        if (zip_read(&zip, ENTRY_LIMIT, &document, err) < 0 || visit(context, &document, err) < 0)
            return error_context(err, "%s", name);
        if ((unpacked += document.length) > (uint64_t)UNPACKED_LIMIT_GIB * GIB)
            return error_set(err, "it unpacks to more than %d GiB", UNPACKED_LIMIT_GIB);
    }
    return status;
}

int bundle_read(int fd, bundle_visitor *visit, void *context, struct error *err)
{
    if (zip_recognise(fd))
        return read_zip(fd, visit, context, err);
    auto_buffer struct buffer document = {0};
    if (lseek(fd, 0, SEEK_SET) == 0 && read_all(fd, FILE_LIMIT, &document) == 0)
        return visit(context, &document, err);
    if (errno != EFBIG)
        return error_errno(err, "cannot read it");
    error_set(err, "it is larger than the limit of %zu MiB", FILE_LIMIT / MIB);
    return error_fix(err, "split it into a folder or a zip of smaller files");
}
