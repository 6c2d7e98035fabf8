/* What a job has written on the host. It may be changing the tree meanwhile, so the walk goes by
 * descriptor and follows no link. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "sandbox/limits/limits.h"

#define MOST_LEVELS 256
#define BLOCK_BYTES 512

/* Where the attachment's writes go, or NULL. */
static const char *written_path(const struct attachment *attachment)
{
    return attachment->upper ? attachment->upper : attachment->writable ? attachment->source : NULL;
}

int64_t footprint_free_space(const struct job *job)
{
    array_each (attachment, &job->attachments) {
        const char *path = written_path(attachment);
        struct statfs filesystem;
        if (path && statfs(path, &filesystem) == 0)
            return (int64_t)filesystem.f_bavail * filesystem.f_bsize;
    }
    return 0;
}

/* Adds the size of a file or tree to `bytes`. Returns false if some of it is hidden from us. */
static bool add_tree(int parent, const char *name, int level, int64_t *bytes)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT;
    bool is_directory = S_ISDIR(status.st_mode);
    /* Each name of a file bears its share. */
    int64_t names = is_directory || !status.st_nlink ? 1 : (int64_t)status.st_nlink;
    *bytes += status.st_blocks * BLOCK_BYTES / names;
    if (!is_directory)
        return true;
    auto_close int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || errno == ENOTDIR;
    DIR *listing = level < MOST_LEVELS ? fdopendir(fd) : NULL;
    if (!listing)
        return false;
    int directory = take_fd(&fd);
    bool whole = true;
    for (const struct dirent *entry; whole && (entry = readdir(listing));) {
        if (!text_is(entry->d_name, ".") && !text_is(entry->d_name, ".."))
            whole = add_tree(directory, entry->d_name, level + 1, bytes);
    }
    closedir(listing);
    return whole;
}

int64_t footprint_measure(const struct job *job)
{
    int64_t bytes = 0;
    array_each (attachment, &job->attachments) {
        const char *path = written_path(attachment);
        if (path && !add_tree(AT_FDCWD, path, 0, &bytes))
            return -1;
    }
    return bytes;
}
