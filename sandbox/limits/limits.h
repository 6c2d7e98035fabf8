/* Holding a job to its limits of memory, tasks and disk.
 *
 * The kernel refuses what it cheaply can: see cgroup.h, and limits_restrict. Pid 1 watches the
 * job's processes and scratch space, and the monitor its cgroups and workspace. Neither looks
 * before CHECK_INTERVAL_MS has passed, so a short job with the default limits pays for none of it.
 * Only tasks are watched more closely: see tasks.h.
 */
#pragma once

#include "sandbox/limits/cgroup.h"

#define CHECK_INTERVAL_MS 100
/* A watcher rests for this many times as long as it worked. */
#define REST_FACTOR 20

enum limit {
    LIMIT_NONE,
    LIMIT_MEMORY,
    LIMIT_PIDS,
    LIMIT_DISK,
};

/* What the two watchers share. It is part of the sandbox's progress. */
struct gauges {
    bool memory_in_cgroup, pids_in_cgroup;
    int64_t scratch_bytes;
    int64_t written_bytes;     /* on the host, at the monitor's last count */
    int64_t peak_memory_bytes; /* of the whole job, at any of pid 1's checks */
    enum limit exceeded;
};

/* Owns its cgroups, and borrows `job` and `gauges`. */
struct limiter {
    const struct job *job;
    struct gauges *gauges;
    struct limits most; /* with the defaults; only `disk` can still be 0, for none */
    bool has_rlimit;    /* the kernel counts tasks for each user namespace */
    struct cgroup memory, pids;
    pid_t keeper;          /* see scope.h */
    int64_t free_at_start; /* on the workspace's filesystem */
    int64_t workspace_at_start;
};

/* limits.c, for the monitor. */
void limits_plan(struct limiter *limiter, const struct job *job, struct gauges *gauges);
/* Puts pid 1 in a cgroup for each limit that was asked for, where one can be made. Also makes the
 * job the kernel's first choice to kill, should memory run out between two checks. */
void limits_enter_cgroups(struct limiter *limiter, pid_t init);
/* Returns true if the job has passed a limit. */
bool limits_check_outside(const struct limiter *limiter);
/* When to look again, after a look that began at `began_ms`. */
int64_t limits_next_check(int64_t began_ms);
/* Sets the report's `limits` and `ended_by`, and adds to its `denials` and `usage`. */
void limits_report(const struct limiter *limiter, cJSON *report);
void limits_free(struct limiter *limiter);

/* inside.c, for pid 1. */
int64_t limits_scratch_size(const struct limiter *limiter);
int limits_restrict(const struct limiter *limiter, struct error *err);
/* Returns true if the job has passed a limit. */
bool limits_check_inside(const struct limiter *limiter);
/* Whether the job would stay within --disk with this much more. */
bool limits_have_room(const struct limiter *limiter, int64_t bytes);

/* tmpfs.c, for pid 1: the bytes in each tmpfs that the job has mounted, and still has in sight. */
int64_t tmpfs_measure_nested(void);

/* footprint.c: the job's own writable directories on the host. */
/* The free bytes of their filesystem, or 0 if there are none. */
int64_t footprint_free_space(const struct job *job);
/* The bytes that they take up, or -1 if some part cannot be read. */
int64_t footprint_measure(const struct job *job);
