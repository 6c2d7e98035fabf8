/* What a job has written on the host. */
#include <fcntl.h>
#include <sys/vfs.h>

#include "common/file.h"
#include "sandbox/limits/limits.h"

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

int64_t footprint_measure(const struct job *job)
{
    int64_t bytes = 0;
    array_each (attachment, &job->attachments) {
        const char *path = written_path(attachment);
        if (path && !tree_measure(AT_FDCWD, path, &bytes))
            return -1;
    }
    return bytes;
}
