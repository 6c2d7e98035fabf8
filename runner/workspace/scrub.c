/* Making a finished set-up layer fit for jobs that must not learn what its command knew. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/beneath.h"
#include "common/file.h"
#include "common/mask.h"
#include "common/path.h"
#include "runner/workspace/layer.h"

struct scrub {
    const struct strings *secrets;
    struct strings *leaks;
    int64_t room; /* for a plain copy of the rest; negative once there is none */
};

/* Gives 1 if the content holds a secret. */
static int scan_file(const struct strings *secrets, int directory, const char *name)
{
    auto_close int fd = open_beneath(directory, name, O_RDONLY);
    struct mask mask = {.secrets = secrets};
    char block[64 * KIB];
    ssize_t count = fd < 0 ? -1 : 1;
    while (count > 0 && !mask.found) {
        auto_buffer struct buffer unused = {0};
        if ((count = read(fd, block, sizeof(block))) > 0)
            mask_add(&mask, block, (size_t)count, &unused);
        else
            mask_end(&mask, &unused);
    }
    buffer_free(&mask.held);
    return count < 0 ? -1 : mask.found;
}

static int holds_secret(const struct strings *secrets, int directory, const char *name, mode_t mode)
{
    if (!secrets->count)
        return 0;
    auto_free char *target = S_ISLNK(mode) ? path_read_link(directory, name) : NULL;
    if (mask_finds(secrets, name, strlen(name)) ||
        (target && mask_finds(secrets, target, strlen(target))))
        return 1;
    return S_ISREG(mode) ? scan_file(secrets, directory, name) : 0;
}

static int scrub_entry(struct scrub *scrub, int parent, const char *name, const char *path,
                       int depth)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return -1;
    mode_t mode = status.st_mode, needed = S_ISDIR(mode) ? 0700 : S_ISREG(mode) ? 0400 : 0;
    if (!needed && !S_ISLNK(mode))
        return unlinkat(parent, name, 0);
    if ((mode & needed) != needed && fchmodat(parent, name, (mode & 0777) | needed, 0) < 0)
        return -1;
    if (S_ISREG(mode) && (scrub->room -= status.st_size) < 0)
        return -1;
    int leaks = holds_secret(scrub->secrets, parent, name, mode);
    if (leaks > 0)
        strings_add(scrub->leaks, path);
    if (leaks || !S_ISDIR(mode))
        return leaks > 0 ? tree_remove(parent, name) : leaks;
    if (depth > TREE_DEEPEST) {
        errno = ENAMETOOLONG;
        return -1;
    }
    auto_close int fd = open_beneath(parent, name, O_RDONLY | O_DIRECTORY);
    auto_strings struct strings names = {0};
    if (fd < 0 || directory_list(fd, ".", TREE_MOST_ENTRIES, &names) < 0)
        return -1;
    strings_each (inner, &names) {
        auto_free char *inner_path = path_join(path, inner);
        if (scrub_entry(scrub, fd, inner, inner_path, depth + 1) < 0)
            return -1;
    }
    return 0;
}

int layer_scrub(const char *layer, const struct strings *secrets, int64_t most,
                struct strings *leaks, struct error *err)
{
    struct scrub scrub = {secrets, leaks, most};
    auto_close int folder = directory_open(AT_FDCWD, layer);
    if (folder >= 0 && scrub_entry(&scrub, folder, LAYER_FILES, "", 0) == 0 &&
        scrub_entry(&scrub, folder, LAYER_HOME, "~", 0) == 0)
        return 0;
    if (scrub.room >= 0)
        return error_errno(err, "cannot check what the set-up left");
    auto_free char *size = size_text((size_t)most);
    error_set(err, "it left more than %s, counting sparse files and hard links in full", size);
    return error_fix(err, "raise --disk");
}
