#include "workers/kit/kept_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/beneath.h"
#include "common/file.h"
#include "common/path.h"

static int open_afresh(int top, const char *path)
{
    auto_free char *folder = path_parent(path);
    struct stat status;
    if (fstatat(top, folder, &status, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISDIR(status.st_mode) &&
        unlinkat(top, folder, 0) < 0)
        return -1;
    if (directory_make(top, folder, 0755) < 0 || tree_remove(top, path) < 0)
        return -1;
    return open_beneath(top, path, O_RDWR | O_CREAT | O_EXCL);
}

int kept_file_create(struct kept_file *file, int top, const char *path, struct error *err)
{
    auto_close int fd = open_afresh(top, path);
    if (fd < 0 || fcntl(fd, F_SETFL, O_APPEND) < 0)
        return error_errno(err, "cannot create %s", path);
    *file = (struct kept_file){
        .path = copy_text(path), .top = top, .original = take_fd(&fd), .stand_in = -1};
    return 0;
}

int kept_file_append(struct kept_file *file, const void *bytes, size_t length, struct error *err)
{
    if (write_all(file->original, bytes, length) < 0 ||
        (file->stand_in >= 0 && write_all(file->stand_in, bytes, length) < 0))
        return error_errno(err, "cannot write %s", file->path);
    return 0;
}

static int current_fd(const struct kept_file *file)
{
    return file->stand_in >= 0 ? file->stand_in : file->original;
}

static bool is_in_place(const struct kept_file *file)
{
    struct stat ours, named;
    return fstat(current_fd(file), &ours) == 0 &&
           fstatat(file->top, file->path, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
           ours.st_dev == named.st_dev && ours.st_ino == named.st_ino;
}

int kept_file_restore(struct kept_file *file, struct error *err)
{
    if (is_in_place(file))
        return 0;
    auto_close int fd = open_afresh(file->top, file->path);
    /* O_APPEND comes last, because copy_all cannot write to such a descriptor. */
    if (fd < 0 || lseek(file->original, 0, SEEK_SET) < 0 || copy_all(file->original, fd) < 0 ||
        fcntl(fd, F_SETFL, O_APPEND) < 0)
        return error_errno(err, "cannot put back %s, which the job removed", file->path);
    close_at(&file->stand_in);
    file->stand_in = take_fd(&fd);
    return 0;
}

int kept_file_digest(struct kept_file *file, struct digest *digest, struct error *err)
{
    if (kept_file_restore(file, err) < 0)
        return -1;
    int fd = current_fd(file);
    if (lseek(fd, 0, SEEK_SET) < 0 || digest_file(fd, -1, digest) < 0)
        return error_errno(err, "cannot read %s", file->path);
    return 0;
}

void kept_file_close(struct kept_file *file)
{
    if (!file->path)
        return;
    close_at(&file->original);
    close_at(&file->stand_in);
    free_at(&file->path);
}
