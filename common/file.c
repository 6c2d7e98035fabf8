#include "common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

/* tree_remove holds one descriptor for each level. */
#define REMOVAL_DEPTH 64

int read_all(int fd, size_t limit, struct buffer *out)
{
    for (size_t total = 0;;) {
        size_t room = total < MIB ? total + 4 * KIB : MIB;
        ssize_t count = TEMP_FAILURE_RETRY(read(fd, buffer_reserve(out, room), room));
        if (count <= 0)
            return (int)count;
        buffer_resize(out, out->length + (size_t)count);
        if ((total += (size_t)count) > limit) {
            errno = EFBIG;
            return -1;
        }
    }
}

int write_all(int fd, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t count = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, length - done));
        if (count < 0)
            return -1;
        done += (size_t)count;
    }
    return 0;
}

int copy_all(int from, int to)
{
    ssize_t count;
    while ((count = TEMP_FAILURE_RETRY(sendfile(to, from, NULL, GIB))) > 0)
        continue;
    return (int)count;
}

int file_read(int directory, const char *path, size_t limit, struct buffer *out)
{
    auto_close int fd = openat(directory, path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? -1 : read_all(fd, limit, out);
}

int file_write(int directory, const char *path, const void *bytes, size_t length, mode_t mode)
{
    auto_close int fd =
        openat(directory, path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, mode);
    if (fd < 0 || write_all(fd, bytes, length) < 0)
        return -1;
    return close(take_fd(&fd));
}

int file_write_text(int directory, const char *path, const char *text)
{
    return file_write(directory, path, text, strlen(text), 0644);
}

bool file_is_regular(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool file_exists(int directory, const char *path)
{
    struct stat status;
    return fstatat(directory, path, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

int directory_open(int directory, const char *path)
{
    return openat(directory, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

int directory_make(int directory, const char *path, mode_t mode)
{
    if (mkdirat(directory, path, mode) == 0 || errno == EEXIST)
        return 0;
    const char *slash = strrchr(path, '/');
    if (errno != ENOENT || !slash || slash == path)
        return -1;
    auto_free char *parent = copy_span(path, (size_t)(slash - path));
    if (directory_make(directory, parent, mode) < 0)
        return -1;
    return mkdirat(directory, path, mode) == 0 || errno == EEXIST ? 0 : -1;
}

int directory_list(int directory, const char *path, size_t limit, struct strings *names)
{
    auto_close int fd = directory_open(directory, path);
    auto_closedir DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing)
        return -1;
    take_fd(&fd);
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry)
            break;
        if (text_is(entry->d_name, ".") || text_is(entry->d_name, ".."))
            continue;
        if (names->count >= limit) {
            errno = E2BIG;
            return -1;
        }
        strings_add(names, entry->d_name);
    }
    if (errno)
        return -1;
    strings_sort(names);
    return 0;
}

struct removal {
    int top;
    unsigned long lifted;
};

/* Moves a directory that lies too deep up to the top, where a later pass finds it. */
static int lift(struct removal *removal, int parent, const char *name)
{
    for (;;) {
        auto_free char *new_name = format("lifted-%lu", removal->lifted++);
        if (!file_exists(removal->top, new_name))
            return renameat(parent, name, removal->top, new_name);
    }
}

static int remove_entry(struct removal *removal, int parent, const char *name, int depth)
{
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
        return 0;
    if (errno != EISDIR)
        return -1;
    if (unlinkat(parent, name, AT_REMOVEDIR) == 0)
        return 0;
    /* EISDIR showed that this is no link. */
    if (fchmodat(parent, name, 0700, 0) < 0)
        return errno == ENOENT ? 0 : -1;
    if (depth == REMOVAL_DEPTH)
        return lift(removal, parent, name);
    auto_close int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? 0 : -1;
    if (depth == 0)
        removal->top = fd;
    unsigned long lifted;
    do {
        lifted = removal->lifted;
        auto_strings struct strings names = {0};
        if (directory_list(fd, ".", SIZE_MAX, &names) < 0)
            return -1;
        strings_each (child, &names) {
            if (remove_entry(removal, fd, child, depth + 1) < 0)
                return -1;
        }
    } while (depth == 0 && lifted != removal->lifted);
    return unlinkat(parent, name, AT_REMOVEDIR) == 0 || errno == ENOENT ? 0 : -1;
}

int tree_remove(int directory, const char *path)
{
    struct removal removal = {.top = -1};
    return remove_entry(&removal, directory, path, 0);
}
