#include "sandbox/caller.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "common/path.h"

ssize_t caller_read(pid_t pid, uint64_t address, void *bytes, size_t length)
{
    struct iovec local = {bytes, length};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process */
    struct iovec remote = {(void *)(uintptr_t)address, length};
    return process_vm_readv(pid, &local, 1, &remote, 1, 0);
}

ssize_t caller_write(pid_t pid, uint64_t address, const void *bytes, size_t length)
{
    struct iovec local = {(void *)bytes, length};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process */
    struct iovec remote = {(void *)(uintptr_t)address, length};
    return process_vm_writev(pid, &local, 1, &remote, 1, 0);
}

char *caller_text(pid_t pid, uint64_t address)
{
    char text[PATH_MAX];
    ssize_t count = caller_read(pid, address, text, sizeof(text));
    return count > 0 && memchr(text, '\0', (size_t)count) ? copy_text(text) : NULL;
}

char *caller_directory(pid_t pid, int directory)
{
    return directory == AT_FDCWD ? format("/proc/%d/cwd", pid)
                                 : format("/proc/%d/fd/%d", pid, directory);
}

char *caller_path(pid_t pid, struct operand operand)
{
    auto_free char *text = caller_text(pid, operand.address);
    if (!text)
        return NULL;
    const char *own = path_within(text, "/proc/self");
    if (own)
        return format("/proc/%d/%s", pid, own);
    if (*text == '/')
        return format("/proc/%d/root%s", pid, text);
    auto_free char *directory = caller_directory(pid, operand.directory);
    return format("%s/%s", directory, text);
}

/* The length of "/proc/PID/root", "/proc/PID/fd/3" or the like, with which `path` begins. */
static size_t callers_link(const char *path)
{
    const char *end = path;
    for (int step = 0, steps = 3; step < steps && *end; step++) {
        if (step == 2 && text_starts(end, "/fd/"))
            steps++;
        end = strchrnul(end + 1, '/');
    }
    return (size_t)(end - path);
}

int caller_open(const char *path, int flags)
{
    size_t length = callers_link(path);
    auto_free char *link = copy_span(path, length);
    const char *rest = path + length + strspn(path + length, "/");
    if (!*rest)
        return open(link, O_PATH | O_CLOEXEC | (flags & ~O_NOFOLLOW));
    auto_close int start = open(link, O_PATH | O_CLOEXEC);
    struct open_how how = {.flags = (unsigned)(O_PATH | O_CLOEXEC | flags),
                           .resolve = RESOLVE_NO_MAGICLINKS};
    return start < 0 ? -1 : (int)syscall(SYS_openat2, start, rest, &how, sizeof(how));
}
