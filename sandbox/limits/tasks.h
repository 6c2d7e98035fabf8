/* Pid 1's watch on the number of a job's tasks, where no cgroup keeps that limit.
 *
 * RLIMIT_NPROC leaves no trace of a fork that it refuses. It allows one task too many, so all that
 * can be seen is that task, for as long as none of the others has been reaped. The watch therefore
 * looks as soon as the job could have made it. Most looks read one number, the last pid: while the
 * job has used few since it was counted, it cannot be near the limit. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* Times are nanoseconds on the steady clock. */
struct task_watch {
    int64_t most;
    int64_t counted;    /* tasks, at the last count */
    int64_t counted_to; /* those with later pids may be missing from it */
    int64_t last_pid;
    int64_t safe_until; /* the job cannot pass the limit before then */
    int64_t forked_at;
    int64_t paid_until; /* when the work of the looks so far has been made up for by rest */
    int64_t due;
};

/* For a job that is about to start. With a `most` of 0, no look is ever due. */
struct task_watch tasks_watch(int64_t most);
/* How long to wait for the next look, or else `longest_ms`. */
struct timespec tasks_patience(const struct task_watch *watch, int longest_ms);
/* Looks if that is due, or if the job could have passed the limit and tasks are `about_to_go`.
 * Returns true if it has. */
bool tasks_look(struct task_watch *watch, bool about_to_go);

/* How many tasks the job certainly had at one moment, with its zombies. */
int64_t tasks_count(void);
