/* probe: makes raw system calls for the tests, and runs commands in altered surroundings.
 * Each function returns -1 with errno set if it could not do its job. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* call.c: makes each named call, and prints "ok" or the name of its errno, one to a line. */
int make_calls(char *const *names);

/* namespaces.c: each changes only namespaces that it has just made. */
int enter_offline(void);
int enter_masked_proc(void);
int enter_exhausted_namespaces(void);
/* Mounts a tmpfs of $DISK_SIZE bytes on the directory `disk`. */
int enter_small_disk(void);
int write_setting(const char *path, const char *text);

/* internet.c: offline, but more addresses answer, and the files in $TOY_ETC cover those of /etc. */
int enter_toy_internet(void);

/* filters.c: seccomp filters such as a container's runtime would leave. */
int filter_with_listener(void);
int filter_user_namespaces(void);
int filter_landlock(void);
int filter_memory_attributes(void);
int filter_ipv6(void);
int filter_nftables(void);

/* steps.c: a call that changes something, starts a process or waits for one. */
struct step {
    const char *call;
    char path[PATH_MAX]; /* "" if it is not known */
    bool needs_space;
};

/* For a process that is stopped as it enters a call. False if the call is no step. */
bool step_read(pid_t pid, long number, const uint64_t *arguments, struct step *step);

/* fault.c: runs a command, and gives its status. A `fault` is one of:
 *   kill    SIGKILL, before that step
 *   once    ENOSPC at that step, counting only those that need space
 *   full    the same, and at each later one
 * The file `mark` names the step just before the fault strikes. Step 0 only counts the steps.
 * It says so if any process outlives the command by 20 seconds, or $PATIENCE, and ends it. */
int inject_fault(const char *fault, long step, const char *mark, char *const *argv);
