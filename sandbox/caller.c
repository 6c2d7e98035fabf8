#include "sandbox/caller.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/uio.h>

#include "common/path.h"

char *caller_path(pid_t pid, struct operand operand)
{
    char text[PATH_MAX];
    struct iovec local = {text, sizeof(text)};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process */
    struct iovec remote = {(void *)(uintptr_t)operand.address, sizeof(text)};
    ssize_t count = process_vm_readv(pid, &local, 1, &remote, 1, 0);
    if (count <= 0 || !memchr(text, '\0', (size_t)count))
        return NULL;
    const char *own = path_within(text, "/proc/self");
    if (own)
        return format("/proc/%d/%s", pid, own);
    if (*text == '/')
        return copy_text(text);
    return operand.directory == AT_FDCWD
               ? format("/proc/%d/cwd/%s", pid, text)
               : format("/proc/%d/fd/%d/%s", pid, operand.directory, text);
}
