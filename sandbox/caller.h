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

/* The path as pid 1 can reach it, for the caller to free; or NULL. */
char *caller_path(pid_t pid, struct operand operand);
