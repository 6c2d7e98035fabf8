#include "sandbox/rename.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "common/beneath.h"
#include "common/file.h"
#include "common/path.h"
#include "sandbox/caller.h"
#include "sandbox/hold.h"
#include "sandbox/rebuild.h"

/* One of a rename's two names. */
struct side {
    int parent;
    uint64_t mount;                /* the parent's */
    const struct overlay *overlay; /* NULL if the parent is on none */
    char *name;
    char *path;         /* from the overlay's top */
    struct stat status; /* zeroed if nothing has the name */
    bool unknown;       /* it may be on an overlay, but pid 1 cannot tell where */
};

static void side_free(struct side *side)
{
    close_at(&side->parent);
    free_at(&side->name);
    free_at(&side->path);
}

/* A job with mounts of its own may know the directory by a name that is not ours. */
static char *path_in_overlay(const struct side *side, ino_t parent)
{
    auto_free char *link = format("/proc/self/fd/%d", side->parent);
    auto_free char *path = path_read_link(AT_FDCWD, link);
    const char *rest = path ? path_within(path, side->overlay->target) : NULL;
    struct stat status;
    return rest && stat(path, &status) == 0 && status.st_ino == parent ? path_join(rest, side->name)
                                                                       : NULL;
}

static struct side side_find(const struct overlays *overlays, pid_t pid, struct operand operand)
{
    struct side side = {.parent = -1};
    errno = 0;
    auto_free char *given = caller_path(pid, operand);
    if (!given) {
        side.unknown = errno == EPERM; /* the caller is not dumpable */
        return side;
    }
    for (size_t end = strlen(given); end > 1 && given[end - 1] == '/';)
        given[--end] = '\0';
    auto_free char *parent_path = path_parent(given);
    side.name = copy_text(path_name(given));
    side.parent = caller_open(parent_path, O_DIRECTORY);
    side.unknown = side.parent < 0 && errno == ELOOP; /* a magic link lies on the way */
    struct statx parent;
    if (text_is(side.name, ".") || text_is(side.name, "..") ||
        statx(side.parent, "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &parent) < 0)
        return side;
    side.mount = parent.stx_mnt_id;
    array_each (overlay, overlays) {
        if (overlay->device == makedev(parent.stx_dev_major, parent.stx_dev_minor))
            side.overlay = overlay;
    }
    if (!side.overlay ||
        (fstatat(side.parent, side.name, &side.status, AT_SYMLINK_NOFOLLOW) < 0 && errno != ENOENT))
        return side;
    side.path = path_in_overlay(&side, parent.stx_ino);
    side.unknown = !side.path && S_ISDIR(side.status.st_mode);
    return side;
}

static bool is_pinned(const struct side *side)
{
    return S_ISDIR(side->status.st_mode) && side->path && overlay_pins(side->overlay, side->path);
}

/* A directory that changes parents has its ".." rewritten. A mount point never moves. */
static bool may_leave(const struct side *side, const struct side *other)
{
    auto_free char *parent = path_parent(side->path), *other_parent = path_parent(other->path);
    return !S_ISDIR(side->status.st_mode) ||
           (side->status.st_dev == side->overlay->device &&
            (text_is(parent, other_parent) ||
             faccessat(side->parent, side->name, W_OK, AT_SYMLINK_NOFOLLOW) == 0));
}

/* Whether the kernel would come as far as asking the overlay. */
static bool reaches_overlay(const struct side *from, const struct side *to, unsigned flags)
{
    if (!from->path || !to->path || from->mount != to->mount || !from->status.st_mode ||
        path_within(from->path, to->path) || path_within(to->path, from->path) ||
        faccessat(from->parent, ".", W_OK, 0) < 0 || faccessat(to->parent, ".", W_OK, 0) < 0 ||
        !may_leave(from, to))
        return false;
    if (flags == RENAME_EXCHANGE)
        return to->status.st_mode && may_leave(to, from);
    if (!to->status.st_mode)
        return !(flags & ~(unsigned)RENAME_NOREPLACE);
    return !flags && S_ISDIR(to->status.st_mode) && to->status.st_dev == to->overlay->device;
}

static bool has_entries(const struct side *side)
{
    auto_strings struct strings names = {0};
    auto_close int directory = open_beneath(side->parent, side->name, O_PATH | O_DIRECTORY);
    return directory >= 0 && directory_list(directory, ".", 0, &names) < 0 && errno == E2BIG;
}

static bool any_is_repeatable(const struct overlays *overlays)
{
    array_each (overlay, overlays) {
        if (overlay->repeatable)
            return true;
    }
    return false;
}

struct request {
    pid_t pid;
    struct operand from, to;
    unsigned flags;
};

/* Without `held`, it changes nothing, and sets `wants_hold` to the overlay where it would. */
static enum rename_answer prepare(const struct overlays *overlays, const struct request *request,
                                  bool held, const struct overlay **wants_hold)
{
    cleanup(side_free) struct side from = side_find(overlays, request->pid, request->from);
    bool exchange = request->flags == RENAME_EXCHANGE;
    if (!from.unknown && (!from.overlay || (!exchange && !S_ISDIR(from.status.st_mode))))
        return RENAME_GOES_AHEAD;
    cleanup(side_free) struct side to = side_find(overlays, request->pid, request->to);
    /* Running the job again costs only time, and a wrong EXDEV could cost its result. */
    if (from.unknown || to.unknown)
        return any_is_repeatable(overlays) ? RENAME_ENDS_JOB : RENAME_GOES_AHEAD;
    bool from_pinned = is_pinned(&from), to_pinned = exchange && is_pinned(&to);
    if (!(from_pinned || to_pinned) || !reaches_overlay(&from, &to, request->flags))
        return RENAME_GOES_AHEAD;
    if (!exchange && has_entries(&to))
        return RENAME_FINDS_ENTRIES;
    if (from.overlay->repeatable)
        return RENAME_ENDS_JOB;
    *wants_hold = from.overlay;
    enum rebuilt result = held ? REBUILT : REBUILT_NOT;
    if (result == REBUILT && from_pinned)
        result = rebuild_directory(from.overlay, from.parent, from.path, overlays->limiter);
    if (result == REBUILT && to_pinned)
        result = rebuild_directory(to.overlay, to.parent, to.path, overlays->limiter);
    return result == REBUILT_PARTLY ? RENAME_ENDS_JOB : RENAME_GOES_AHEAD;
}

static enum rename_answer answer(const struct overlays *overlays, const struct request *request)
{
    const struct overlay *wants_hold = NULL;
    enum rename_answer result = prepare(overlays, request, false, &wants_hold);
    if (!wants_hold)
        return result;
    /* Until the job is still, what the names lead to can change. So we look again. */
    struct hold hold = {.spared = request->pid, .overlooked = wants_hold->worker};
    if (hold_begin(&hold))
        result = prepare(overlays, request, true, &wants_hold);
    if (result != RENAME_ENDS_JOB)
        hold_end(&hold);
    return result;
}

enum rename_answer rename_prepare(const struct overlays *overlays, const struct seccomp_notif *call)
{
    const __u64 *arguments = call->data.args;
    struct operand from = {(int)arguments[0], arguments[1]}, to = {(int)arguments[2], arguments[3]};
    unsigned flags = 0;
    switch (call->data.nr) {
#ifdef SYS_rename
    case SYS_rename:
        from = (struct operand){AT_FDCWD, arguments[0]};
        to = (struct operand){AT_FDCWD, arguments[1]};
        break;
#endif
    case SYS_renameat:
        break;
    case SYS_renameat2:
        flags = (unsigned)arguments[4];
        break;
    default:
        return RENAME_IS_NONE;
    }
    return answer(overlays, &(struct request){(pid_t)call->pid, from, to, flags});
}
