/* What a job that may nest stores in tmpfs mounts of its own, as bubblewrap's --tmpfs makes. */
#include <ctype.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "common/file.h"
#include "sandbox/caller.h"
#include "sandbox/limits/limits.h"

/* So that a job cannot put off the other checks by making mounts. */
#define MOST_MOUNTS 4096

struct tally {
    struct strings seen; /* namespaces and filesystems */
    int mounts_left;
};

static bool is_new(struct tally *tally, const char *kind, unsigned long long number)
{
    auto_free char *name = format("%s %llu", kind, number);
    size_t before = tally->seen.count;
    strings_add_once(&tally->seen, name);
    return tally->seen.count > before;
}

static int64_t measure_mount(struct tally *tally, const char *pid, const char *target)
{
    auto_free char *path = format("/proc/%s/root%s", pid, target);
    auto_close int fd = caller_open(path, 0);
    struct stat status;
    struct statfs space;
    if (fd < 0 || fstat(fd, &status) < 0 || fstatfs(fd, &space) < 0 ||
        space.f_type != TMPFS_MAGIC || !is_new(tally, "device", status.st_dev))
        return 0;
    return (int64_t)(space.f_blocks - space.f_bfree) * space.f_bsize;
}

/* Of those that a process sees, the ones that are not counted yet. */
static int64_t measure_namespace(struct tally *tally, const char *pid)
{
    auto_free char *link = format("/proc/%s/ns/mnt", pid);
    auto_free char *list = format("/proc/%s/mounts", pid);
    struct stat status;
    FILE *mounts = stat(link, &status) == 0 && is_new(tally, "namespace", status.st_ino)
                       ? setmntent(list, "re")
                       : NULL;
    if (!mounts)
        return 0;
    int64_t bytes = 0;
    for (struct mntent *mount; tally->mounts_left > 0 && (mount = getmntent(mounts));
         tally->mounts_left--) {
        if (text_is(mount->mnt_type, "tmpfs"))
            bytes += measure_mount(tally, pid, mount->mnt_dir);
    }
    endmntent(mounts);
    return bytes;
}

int64_t tmpfs_measure_nested(void)
{
    struct tally tally = {.mounts_left = MOST_MOUNTS};
    auto_strings struct strings names = {0};
    int64_t bytes = 0;
    /* Ours are the scratch space, which is counted already, and the host's. */
    measure_namespace(&tally, "1");
    directory_list(AT_FDCWD, "/proc", SIZE_MAX, &names);
    strings_each (name, &names) {
        if (isdigit((unsigned char)*name))
            bytes += measure_namespace(&tally, name);
    }
    strings_free(&tally.seen);
    return bytes;
}
