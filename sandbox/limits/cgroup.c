#include "sandbox/limits/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/path.h"
#include "sandbox/limits/figures.h"

#define HIERARCHIES "/sys/fs/cgroup"
#define PREFIX "skep-"
#define MOST_SIBLINGS 100000

static const struct controller {
    const char *name;
    bool unified; /* version 2 */
    const char *limit;
    const char *swap; /* in version 1, this limits memory and swap together */
    const char *events;
    const char *hits; /* the line of `events` that counts them */
} controllers[] = {
    {"memory", false, "memory.limit_in_bytes", "memory.memsw.limit_in_bytes", "memory.oom_control",
     "oom_kill "},
    {"memory", true, "memory.max", "memory.swap.max", "memory.events", "oom_kill "},
    {"pids", false, "pids.max", NULL, "pids.events", "max "},
    {"pids", true, "pids.max", NULL, "pids.events", "max "},
};

char *cgroup_new_name(void)
{
    return format(PREFIX "%d-%" PRId64, getpid(), clock_steady_ms());
}

/* The directory of the cgroup that we are in, or NULL if the controller is not of that version. */
static char *find_own(const struct controller *controller)
{
    auto_buffer struct buffer text = {0};
    auto_strings struct strings lines = {0};
    if (file_read(AT_FDCWD, "/proc/self/cgroup", MIB, &text) < 0)
        return NULL;
    const char *hierarchy = controller->unified ? "" : controller->name;
    auto_free char *label = format(":%s:", hierarchy);
    strings_split(&lines, buffer_text(&text), '\n');
    strings_each (line, &lines) {
        const char *rest = strchrnul(line, ':');
        /* A cgroup outside our cgroup namespace is spelled with "..". */
        if (!text_starts(rest, label) || strstr(rest, "/.."))
            continue;
        auto_free char *path = format(HIERARCHIES "/%s%s", hierarchy, rest + strlen(label));
        struct statfs filesystem;
        if (statfs(path, &filesystem) == 0 &&
            filesystem.f_type == (controller->unified ? CGROUP2_SUPER_MAGIC : CGROUP_SUPER_MAGIC))
            return take(path);
    }
    return NULL;
}

/* The kernel refuses to remove one that still holds a process. */
static void remove_stale(const char *parent)
{
    auto_strings struct strings names = {0};
    directory_list(AT_FDCWD, parent, MOST_SIBLINGS, &names);
    strings_each (name, &names) {
        if (!text_starts(name, PREFIX))
            continue;
        char *end;
        pid_t owner = (pid_t)strtol(name + strlen(PREFIX), &end, 10);
        auto_free char *path = path_join(parent, name);
        if (owner > 0 && *end == '-' && kill(owner, 0) < 0 && errno == ESRCH)
            rmdir(path);
    }
}

static int set(const char *directory, const char *file, int64_t value)
{
    auto_free char *path = path_join(directory, file);
    auto_free char *text = format("%" PRId64, value);
    auto_close int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd < 0 ? -1 : write_all(fd, text, strlen(text));
}

static int configure(const char *path, const struct controller *controller, int64_t most, pid_t pid)
{
    if (set(path, controller->limit, most) < 0)
        return -1;
    /* The file is absent where the kernel does not account for swap. */
    if (controller->swap && set(path, controller->swap, controller->unified ? 0 : most) < 0 &&
        errno != ENOENT)
        return -1;
    return set(path, "cgroup.procs", pid);
}

void cgroup_enter(struct cgroup *cgroup, const char *controller, const char *name, int64_t most,
                  pid_t pid)
{
    for (size_t i = 0; i < LENGTH(controllers) && !cgroup->path; i++) {
        const struct controller *row = &controllers[i];
        auto_free char *parent = text_is(row->name, controller) ? find_own(row) : NULL;
        if (!parent)
            continue;
        remove_stale(parent);
        auto_free char *path = path_join(parent, name);
        /* In version 2, both of a job's limits are in one directory. */
        if (mkdir(path, 0755) < 0 && errno != EEXIST)
            continue;
        if (configure(path, row, most, pid) == 0)
            *cgroup = (struct cgroup){take(path), row};
        else
            rmdir(path);
    }
}

bool cgroup_was_hit(const struct cgroup *cgroup)
{
    if (!cgroup->path)
        return false;
    auto_free char *events = figures_read(cgroup->path, cgroup->controller->events);
    return figures_get(events, cgroup->controller->hits) > 0;
}

const char *cgroup_mechanism(const struct cgroup *cgroup)
{
    return !cgroup->path ? NULL : cgroup->controller->unified ? "cgroup-v2" : "cgroup-v1";
}

void cgroup_remove(struct cgroup *cgroup)
{
    if (cgroup->path)
        rmdir(cgroup->path);
    free_at(&cgroup->path);
}
