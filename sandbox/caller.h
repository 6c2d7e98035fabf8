/* Reading the operands of a call that waits for pid 1. The caller's other threads can change its
 * memory at any time, so a path from here may guide what pid 1 does, but never what it lets pass.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

struct operand {
    int directory;
    uint64_t address;
};

/* The path as caller_open can reach it, to be freed; or NULL. */
char *caller_path(pid_t pid, struct operand operand);
/* Its two halves: the text as it stands, or NULL, and a name for the directory. */
char *caller_text(pid_t pid, uint64_t address);
char *caller_directory(pid_t pid, int directory);
/* Opens such a path, or its parent, with O_PATH. The only magic link that it follows is the
 * caller's own at the start. Any other could be /proc/1/fd/N, which pid 1 may follow although the
 * job may not, to a directory of the host's. */
int caller_open(const char *path, int flags);

/* Gives how many bytes could be read, or -1. */
ssize_t caller_read(pid_t pid, uint64_t address, void *bytes, size_t length);
/* The same for writing. */
ssize_t caller_write(pid_t pid, uint64_t address, const void *bytes, size_t length);
