#include "sandbox/limits/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/path.h"
#include "sandbox/limits/figures.h"

#define PREFIX "skep-"
#define LEAF "supervisor"
#define MOST_SIBLINGS 100000
#define MOST_ATTEMPTS 10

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

/* Sets `position`, and gives the controller in the version that the host has; or NULL. */
static const struct controller *locate(struct position *position, const struct hierarchies *host,
                                       const char *name)
{
    bool found = position_find(position, host, name);
    for (size_t i = 0; found && i < LENGTH(controllers); i++) {
        if (text_is(controllers[i].name, name) && controllers[i].unified == position->unified)
            return &controllers[i];
    }
    return NULL;
}

int64_t cgroup_ceiling(const struct hierarchies *host, const char *controller)
{
    cleanup(position_free) struct position position = {0};
    const struct controller *row = locate(&position, host, controller);
    return row ? position_ceiling(&position, row->limit) : INT64_MAX;
}

static size_t count_members(const char *cgroup)
{
    auto_free char *text = figures_read(cgroup, "cgroup.procs");
    size_t count = 0;
    for (const char *at = text; at && *at; at++)
        count += *at == '\n';
    return count;
}

void cgroup_subdivide(const struct hierarchies *host, const pid_t *members, size_t count)
{
    cleanup(position_free) struct position position = {0};
    if (!position_find(&position, host, "memory") || !position_is_delegated(&position) ||
        count_members(position.own) != count)
        return;
    auto_free char *leaf = path_join(position.own, LEAF);
    if (mkdir(leaf, 0755) < 0 && errno != EEXIST)
        return;
    for (size_t i = 0; i < count; i++) {
        if (figures_write(leaf, "cgroup.procs", members[i]) < 0)
            return;
    }
    /* One at a time, since we may have been given only one. */
    figures_write_text(position.own, "cgroup.subtree_control", "+pids");
    figures_write_text(position.own, "cgroup.subtree_control", "+memory");
}

/* The kernel refuses to remove one that still holds a process. An empty one may belong to a skep
 * in another pid namespace, which only its lock shows. */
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
        if (owner <= 0 || *end != '-' || kill(owner, 0) == 0 || errno != ESRCH)
            continue;
        auto_close int lock = directory_open(AT_FDCWD, path);
        if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
            rmdir(path);
    }
}

/* Gives the lock. Until we have that, another skep may take the directory for stale. In version 2,
 * both of a job's limits are in one directory. */
static int make_locked(const char *path)
{
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        if (mkdir(path, 0755) < 0 && errno != EEXIST)
            break;
        auto_close int lock = directory_open(AT_FDCWD, path);
        if (lock >= 0 && flock(lock, LOCK_SH) == 0 && file_exists(AT_FDCWD, path))
            return take_fd(&lock);
    }
    return -1;
}

static int configure(const char *path, const struct position *position,
                     const struct controller *controller, int64_t most)
{
    /* A cgroup beside ours is not under our limit of tasks, so it never gets a higher one. */
    int64_t tasks = position->unified ? position_ceiling(position, "pids.max") : INT64_MAX;
    if (tasks < INT64_MAX && figures_write(path, "pids.max", tasks) < 0 && errno != ENOENT)
        return -1;
    if (text_is(controller->name, "pids") && tasks < most)
        most = tasks;
    /* In version 2, the file is absent unless the parent gives its children the controller. */
    if (figures_write(path, controller->limit, most) < 0)
        return -1;
    if (!controller->swap)
        return 0;
    /* The file is absent where the kernel does not account for swap. */
    int status = figures_write(path, controller->swap, controller->unified ? 0 : most);
    return status < 0 && errno != ENOENT ? -1 : 0;
}

void cgroup_enter(struct cgroup *cgroup, const struct hierarchies *host, const char *controller,
                  const char *name, int64_t most, pid_t pid)
{
    cleanup(position_free) struct position position = {0};
    const struct controller *row = locate(&position, host, controller);
    auto_free char *parent = row ? position_choose_parent(&position) : NULL;
    if (!parent)
        return;
    remove_stale(parent);
    auto_free char *path = path_join(parent, name);
    auto_close int lock = make_locked(path);
    if (lock < 0)
        return;
    if (configure(path, &position, row, most) == 0 && figures_write(path, "cgroup.procs", pid) == 0)
        *cgroup = (struct cgroup){take(path), row, take_fd(&lock)};
    else
        rmdir(path);
}

bool cgroup_was_hit(const struct cgroup *cgroup)
{
    if (!cgroup->path)
        return false;
    auto_free char *events = figures_read(cgroup->path, cgroup->controller->events);
    return figures_get(events, cgroup->controller->hits) > 0;
}

bool cgroup_was_starved(const struct cgroup *cgroup)
{
    /* A kill counts whoever ran short, but "oom" only where the limit was the cgroup's own. */
    auto_free char *events = cgroup->path ? figures_read(cgroup->path, "memory.events") : NULL;
    return figures_get(events, "oom_kill ") > 0 && figures_get(events, "oom ") == 0;
}

const char *cgroup_mechanism(const struct cgroup *cgroup)
{
    return !cgroup->path ? NULL : cgroup->controller->unified ? "cgroup-v2" : "cgroup-v1";
}

void cgroup_remove(struct cgroup *cgroup)
{
    if (!cgroup->path)
        return;
    rmdir(cgroup->path);
    close_at(&cgroup->lock);
    free_at(&cgroup->path);
}
