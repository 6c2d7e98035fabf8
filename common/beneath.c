#include "common/beneath.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/file.h"

/* The same guarantees one component at a time, for where seccomp withholds openat2. */
static int open_stepwise(int directory, const char *path, int flags)
{
    auto_strings struct strings steps = {0};
    strings_split(&steps, path, '/');
    if (*path == '/' || strings_has(&steps, "..") || steps.count == 0) {
        errno = *path ? EXDEV : ENOENT;
        return -1;
    }
    auto_close int parent = -1;
    for (size_t i = 0; i + 1 < steps.count; i++) {
        int next = openat(directory, steps.items[i], O_PATH | O_NOFOLLOW | O_CLOEXEC);
        struct stat status;
        close_at(&parent);
        directory = parent = next;
        if (next < 0 || fstat(next, &status) < 0)
            return -1;
        if (S_ISLNK(status.st_mode)) {
            errno = ELOOP;
            return -1;
        }
    }
    return openat(directory, steps.items[steps.count - 1], flags, 0666);
}

int open_beneath(int directory, const char *path, int flags)
{
    flags |= O_CLOEXEC | O_NOFOLLOW | (flags & O_PATH ? 0 : O_NONBLOCK | O_NOCTTY);
    struct open_how how = {
        .flags = (unsigned)flags,
        .mode = flags & O_CREAT ? 0666 : 0,
        .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS,
    };
    int fd = (int)syscall(SYS_openat2, directory, path, &how, sizeof(how));
    return fd < 0 && (errno == ENOSYS || errno == EAGAIN) ? open_stepwise(directory, path, flags)
                                                          : fd;
}

const char *file_kind_name(mode_t mode)
{
    switch (mode & S_IFMT) {
    case S_IFREG:
        return "a file";
    case S_IFDIR:
        return "a directory";
    case S_IFLNK:
        return "a symbolic link";
    case S_IFIFO:
        return "a FIFO";
    case S_IFSOCK:
        return "a socket";
    default:
        return "a device";
    }
}

char *size_text(size_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < LENGTH(units); unit++)
        size /= 1024;
    return format("%.*f %s", size == (double)(size_t)size ? 0 : 1, size, units[unit]);
}

static int refuse_size(const char *path, size_t limit, struct error *err)
{
    auto_free char *most = size_text(limit);
    error_set(err, "%s is larger than the limit of %s", path, most);
    err->number = EFBIG;
    return -1;
}

int open_regular(int directory, const char *path, size_t limit, struct stat *status,
                 struct error *err)
{
    struct stat own;
    if (!status)
        status = &own;
    auto_close int fd = open_beneath(directory, path, O_RDONLY);
    if (fd < 0 && errno == ELOOP) {
        error_set(err, "%s is, or lies behind, a symbolic link", path);
        err->number = ELOOP;
        return -1;
    }
    if (fd < 0 && errno == EXDEV)
        return error_set(err, "%s leads out of the workspace", path);
    if (fd < 0 && errno == ENXIO)
        return error_set(err, "%s is not a regular file", path);
    if (fd < 0 || fstat(fd, status) < 0)
        return error_errno(err, "cannot read %s", path);
    if (!S_ISREG(status->st_mode))
        return error_set(err, "%s is %s, not a regular file", path,
                         file_kind_name(status->st_mode));
    if ((size_t)status->st_size > limit)
        return refuse_size(path, limit, err);
    return take_fd(&fd);
}

int read_regular(int directory, const char *path, size_t limit, struct buffer *out,
                 struct error *err)
{
    auto_close int fd = open_regular(directory, path, limit, NULL, err);
    if (fd < 0)
        return -1;
    if (read_all(fd, limit, out) == 0)
        return 0;
    return errno == EFBIG ? refuse_size(path, limit, err)
                          : error_errno(err, "cannot read %s", path);
}
