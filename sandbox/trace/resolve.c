/* Following a path as the kernel is about to. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/path.h"
#include "sandbox/trace/tracer.h"

/* The kernel's own limit. */
#define MOST_LINKS 40

/* One call, which spares most paths one for each of their steps. */
static bool may_meet_link(const char *path)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
    auto_close int fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how));
    return fd < 0 && errno != ENOENT && errno != ENOTDIR;
}

static char *read_link(struct tracer *tracer, pid_t pid, const char *path)
{
    if (text_is(path, "/proc/self") || text_is(path, "/proc/thread-self"))
        return format("%d", pid);
    char *target = path_read_link(AT_FDCWD, path);
    /* The caller may still get there, by a shorter way. */
    tracer->incomplete |= !target && errno == ENAMETOOLONG && strlen(path) >= PATH_MAX;
    return target;
}

char *tracer_resolve(struct tracer *tracer, pid_t pid, const char *path, bool follow_last)
{
    auto_buffer struct buffer reached = {0};
    auto_free char *rest = copy_text(path);
    int links_left = may_meet_link(path) ? MOST_LINKS : 0;
    for (const char *at = rest; *(at += strspn(at, "/"));) {
        const char *name = at;
        size_t length = strcspn(name, "/"), above = reached.length;
        at += length;
        if (length == 1 && *name == '.')
            continue;
        if (length == 2 && text_starts(name, "..")) {
            tracer_note(tracer, pid, TRACE_LOOKED, buffer_text(&reached));
            if (above)
                buffer_resize(&reached, (size_t)(strrchr(reached.data, '/') - reached.data));
            continue;
        }
        buffer_add_byte(&reached, '/');
        buffer_add(&reached, name, length);
        auto_free char *target =
            links_left && (follow_last || *at) ? read_link(tracer, pid, reached.data) : NULL;
        if (!target)
            continue;
        links_left--;
        tracer_note(tracer, pid, TRACE_LOOKED, reached.data);
        buffer_resize(&reached, *target == '/' ? 0 : above);
        replace_text(&rest, format("%s%s", target, at));
        at = rest;
    }
    return reached.length ? buffer_take(&reached) : copy_text("/");
}
