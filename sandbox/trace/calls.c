/* Reading a traced call: which paths it names, and what it does with each. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "common/beneath.h"
#include "common/file.h"
#include "common/path.h"
#include "sandbox/caller.h"
#include "sandbox/seccomp/traced.h"
#include "sandbox/trace/tracer.h"

/* The kernel's own limits on "#!" lines. */
#define MOST_INTERPRETERS 5
#define FIRST_LINE 256

/* The condition that the filter puts on these calls when nothing is traced. */
static bool sets_id(const struct traced_call *row, const __u64 *arguments)
{
    if (row->mode == NO_ARGUMENT || !(arguments[row->mode] & (S_ISUID | S_ISGID)))
        return false;
    return row->effect != EFFECT_OPENS ||
           (arguments[row->path + 1] & (O_CREAT | (O_TMPFILE & ~O_DIRECTORY)));
}

/* A signal interrupts a call that waits for pid 1. Unless its handler restarts calls, a `stat` then
 * fails with EINTR, which programs do not expect: as a child ended, dash would miss a file. */
static void restart_after_children(int listener, const struct seccomp_notif *call)
{
    pid_t pid = (pid_t)call->pid;
    uint64_t flags, address = call->data.args[1] + sizeof(void (*)(int));
    if (!call->data.args[1] || caller_read(pid, address, &flags, sizeof(flags)) != sizeof(flags) ||
        (flags & SA_RESTART) || ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &call->id) < 0)
        return;
    flags |= SA_RESTART;
    caller_write(pid, address, &flags, sizeof(flags));
}

static bool same_link(const char *path, const char *other)
{
    auto_free char *one = path_read_link(AT_FDCWD, path);
    auto_free char *two = path_read_link(AT_FDCWD, other);
    return one && text_is(two, one);
}

static bool shares_our_view(pid_t pid)
{
    auto_free char *mounts = format("/proc/%d/ns/mnt", pid);
    auto_free char *root = format("/proc/%d/root", pid);
    return same_link(mounts, "/proc/self/ns/mnt") && same_link(root, "/proc/self/root");
}

/* NULL if the directory is none, and the call will fail. */
static char *make_absolute(struct tracer *tracer, pid_t pid, int directory, const char *text)
{
    if (*text == '/')
        return copy_text(text);
    auto_free char *link = caller_directory(pid, directory);
    auto_free char *start = path_read_link(AT_FDCWD, link);
    tracer->incomplete |= !start && errno != ENOENT && errno != ESRCH;
    return start && *start == '/' ? path_join(start, text) : NULL;
}

/* What a script's "#!" line names, which the kernel opens with no call of the job's; or NULL.
 * A link that is still in the path could lead through pid 1's own descriptors. */
static char *interpreter_of(const char *path)
{
    char line[FIRST_LINE + 1] = "";
    auto_close int root = open("/", O_PATH | O_CLOEXEC);
    auto_close int fd = file_is_regular(path) ? open_beneath(root, path + 1, O_RDONLY) : -1;
    if (fd < 0 || read(fd, line, FIRST_LINE) < 0 || !text_starts(line, "#!"))
        return NULL;
    const char *name = line + 2 + strspn(line + 2, " \t");
    return copy_span(name, strcspn(name, " \t\n"));
}

static void note_run(struct tracer *tracer, pid_t pid, const char *program)
{
    auto_free char *path = copy_text(program);
    for (int depth = 0; path && depth <= MOST_INTERPRETERS; depth++) {
        tracer_note(tracer, pid, TRACE_RAN, path);
        tracer_note(tracer, pid, TRACE_READ, path);
        auto_free char *name = interpreter_of(path);
        auto_free char *next = name && *name ? make_absolute(tracer, pid, AT_FDCWD, name) : NULL;
        replace_text(&path, next ? tracer_resolve(tracer, pid, next, true) : NULL);
    }
}

static enum trace_use use_of_opening(uint64_t flags)
{
    if (flags & (O_PATH | O_DIRECTORY))
        return TRACE_LOOKED;
    return flags & (O_ACCMODE | O_CREAT | O_TRUNC) ? TRACE_WROTE : TRACE_READ;
}

static void note_effect(struct tracer *tracer, const struct seccomp_notif *call,
                        const struct traced_call *row, const char *path)
{
    static const enum trace_use uses[] = {
        [EFFECT_LOOKS] = TRACE_LOOKED, [EFFECT_LISTS] = TRACE_LISTED,
        [EFFECT_WRITES] = TRACE_WROTE, [EFFECT_REPLACES] = TRACE_WROTE,
        [EFFECT_MOVES] = TRACE_TOOK,   [EFFECT_MAKES_DIRECTORY] = TRACE_LOOKED};
    pid_t pid = (pid_t)call->pid;
    struct stat status;
    if (row->effect == EFFECT_RUNS)
        note_run(tracer, pid, path);
    else if (row->effect == EFFECT_OPENS)
        tracer_note(tracer, pid, use_of_opening(call->data.args[row->path + 1]), path);
    else if (row->effect == EFFECT_MAKES_DIRECTORY && lstat(path, &status) < 0 && errno == ENOENT)
        tracer_note_made(tracer, pid, path);
    else
        tracer_note(tracer, pid, uses[row->effect], path);
}

static void take_operand(struct tracer *tracer, const struct seccomp_notif *call,
                         const struct traced_call *row)
{
    const __u64 *arguments = call->data.args;
    pid_t pid = (pid_t)call->pid;
    errno = 0;
    auto_free char *text =
        row->path == NO_ARGUMENT ? copy_text("") : caller_text(pid, arguments[row->path]);
    /* With a bad address, or too long a text, the call names nothing. */
    if (!text) {
        tracer->incomplete |= errno && errno != EFAULT && errno != ESRCH;
        return;
    }
    /* This is fstat, of a file that was seen as it was opened. */
    if (!*text && row->effect == EFFECT_LOOKS)
        return;
    tracer->incomplete |= tracer->nested && !shares_our_view(pid);
    int directory = row->directory == NO_ARGUMENT ? AT_FDCWD : (int)arguments[row->directory];
    auto_free char *given = make_absolute(tracer, pid, directory, text);
    auto_free char *path =
        given ? tracer_resolve(tracer, pid, given, row->effect < EFFECT_REPLACES) : NULL;
    if (path)
        note_effect(tracer, call, row, path);
}

bool tracer_take_call(struct tracer *tracer, int listener, const struct seccomp_notif *call)
{
    bool allowed = false;
    for (const struct traced_call *row = traced_calls; row->number >= 0; row++) {
        if (row->number != call->data.nr)
            continue;
        allowed = !sets_id(row, call->data.args);
        if (row->effect == EFFECT_HANDLES_CHILDREN)
            restart_after_children(listener, call);
        else if (!tracer->incomplete)
            take_operand(tracer, call, row);
    }
    return allowed;
}
