/* The size of a tree. A job may be changing it meanwhile, so the walk goes by descriptor and
 * follows no link. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "common/file.h"

#define MOST_LEVELS 256
#define BLOCK_BYTES 512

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

bool tree_measure(int directory, const char *path, int64_t *bytes)
{
    return add_tree(directory, path, 0, bytes);
}
