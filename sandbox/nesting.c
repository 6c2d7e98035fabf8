#include "sandbox/nesting.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/path.h"

#define CGROUPS "/sys/fs/cgroup"
#define MOST_CGROUP_NAMESPACES "/proc/sys/user/max_cgroup_namespaces"

static bool is_closed(const char *path, uid_t uid)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_uid != uid && !(status.st_mode & 022);
}

/* `line` is ID:CONTROLLERS:PATH. */
static bool cgroup_is_closed(const char *line, uid_t uid)
{
    const char *first = strchr(line, ':'), *second = first ? strchr(first + 1, ':') : NULL;
    if (!second)
        return false;
    const char *start = first + 1 + (text_starts(first + 1, "name=") ? strlen("name=") : 0);
    auto_free char *controllers = copy_span(start, (size_t)(second - start));
    bool hybrid = !*controllers && file_exists(AT_FDCWD, CGROUPS "/unified");
    auto_free char *directory =
        format(CGROUPS "/%s%s", hybrid ? "unified" : controllers, second + 1);
    auto_free char *members = path_join(directory, "cgroup.procs");
    return is_closed(directory, uid) && is_closed(members, uid);
}

bool nesting_exposes_cgroup(const struct identity *identity, pid_t init)
{
    if (identity->borrowed)
        return false;
    auto_free char *path = format("/proc/%d/cgroup", init);
    auto_buffer struct buffer text = {0};
    auto_strings struct strings lines = {0};
    if (file_read(AT_FDCWD, path, MIB, &text) < 0)
        return true;
    strings_split(&lines, buffer_text(&text), '\n');
    strings_each (line, &lines) {
        if (!cgroup_is_closed(line, identity->host_uid))
            return true;
    }
    return false;
}

int nesting_forbid_cgroups(struct error *err)
{
    auto_close int fd = open(MOST_CGROUP_NAMESPACES, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || write_all(fd, "0", 1) < 0)
        return error_errno(err, "cannot keep the job from making cgroup namespaces");
    return 0;
}

bool nesting_cgroups_are_forbidden(void)
{
    int saved = errno;
    auto_buffer struct buffer most = {0};
    bool none = file_read(AT_FDCWD, MOST_CGROUP_NAMESPACES, KIB, &most) == 0 &&
                text_is(buffer_text(&most), "0\n");
    errno = saved;
    return none;
}
