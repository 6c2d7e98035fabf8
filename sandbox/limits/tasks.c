#include "sandbox/limits/tasks.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/clock.h"
#include "common/file.h"
#include "sandbox/limits/figures.h"
#include "sandbox/limits/limits.h"

/* No kernel has more. */
#define MOST_PIDS (1 << 22)
#define MICROSECONDS INT64_C(1000)
#define MILLISECONDS (1000 * MICROSECONDS)
#define QUICKEST_FORK (10 * MICROSECONDS)
/* Close to the limit: the rest between looks just after a fork, and once the job is quiet. */
#define BUSY_REST (50 * MICROSECONDS)
#define QUIET_REST (2 * MILLISECONDS)
/* Looks can draw on this much earlier rest, so that a burst is followed to its end. */
#define SAVED_REST (NS_PER_SECOND / 2)

static int64_t greater(int64_t one, int64_t other)
{
    return one > other ? one : other;
}

static int64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return clock_ns(now);
}

/* Each task takes the next pid, a thread or a process of a nested namespace too. */
static int64_t read_last_pid(void)
{
    auto_free char *text = figures_read("/proc", "loadavg");
    const char *field = text ? strrchr(text, ' ') : NULL;
    return field ? strtoll(field, NULL, 10) : -1;
}

/* An upper bound on the tasks that were made between two readings. Pids wrap around. */
static int64_t made_between(int64_t earlier, int64_t later)
{
    return earlier < 0 || later < earlier ? MOST_PIDS : later - earlier;
}

struct count {
    int64_t seen;
    int64_t certain;
};

/* A process that is listed and then found was there when the listing ended. So were its threads,
 * unless they are new: those may have taken the place of others that were counted before. */
static struct count count_tasks(void)
{
    auto_strings struct strings names = {0};
    auto_close int proc = directory_open(AT_FDCWD, "/proc");
    directory_list(proc, ".", SIZE_MAX, &names);
    int64_t processes = 0, threads = 0, listed_to = read_last_pid();
    strings_each (name, &names) {
        auto_free char *path = format("%s/task", name);
        struct stat status;
        /* Like any directory, it has two links and one for each directory in it. */
        if (isdigit((unsigned char)*name) && !text_is(name, "1") &&
            fstatat(proc, path, &status, 0) == 0 && status.st_nlink > 2) {
            processes++;
            threads += (int64_t)status.st_nlink - 3;
        }
    }
    int64_t new = made_between(listed_to, read_last_pid());
    return (struct count){processes + threads, processes + greater(threads - new, 0)};
}

int64_t tasks_count(void)
{
    return count_tasks().certain;
}

static void plan_next_look(struct task_watch *watch, int64_t began, int64_t room)
{
    int64_t quiet = (began - watch->forked_at) / 4;
    int64_t rest = quiet > QUIET_REST ? QUIET_REST : greater(quiet, BUSY_REST);
    watch->safe_until = began + room * QUICKEST_FORK;
    watch->due = greater(greater(watch->safe_until, began + rest), watch->paid_until);
}

struct task_watch tasks_watch(int64_t most)
{
    if (!most || most > MOST_PIDS)
        return (struct task_watch){.safe_until = INT64_MAX, .due = INT64_MAX};
    int64_t now = read_clock(CLOCK_MONOTONIC);
    struct task_watch watch = {.most = most, .counted_to = 1, .last_pid = 1, .forked_at = now};
    plan_next_look(&watch, now, most);
    return watch;
}

struct timespec tasks_patience(const struct task_watch *watch, int longest_ms)
{
    int64_t left = greater(watch->due - read_clock(CLOCK_MONOTONIC), 0);
    if (left > longest_ms * MILLISECONDS)
        left = longest_ms * MILLISECONDS;
    return (struct timespec){left / NS_PER_SECOND, left % NS_PER_SECOND};
}

bool tasks_look(struct task_watch *watch, bool about_to_go)
{
    int64_t began = read_clock(CLOCK_MONOTONIC);
    if (began < (about_to_go ? watch->safe_until : watch->due))
        return false;
    /* By this clock, being kept waiting for a processor is no reason to rest. */
    int64_t worked = read_clock(CLOCK_THREAD_CPUTIME_ID), last_pid = read_last_pid();
    int64_t uncounted = made_between(watch->counted_to, last_pid);
    bool passed = false;
    if (uncounted > (watch->most - watch->counted) / 2 || watch->counted > watch->most) {
        struct count count = count_tasks();
        passed = count.certain > watch->most;
        watch->counted = count.seen;
        /* A task has its pid a moment before it can be seen, so the newest stay in doubt. */
        watch->counted_to = watch->last_pid;
        uncounted = 0;
    }
    if (last_pid != watch->last_pid)
        watch->forked_at = began;
    watch->last_pid = last_pid;
    worked = read_clock(CLOCK_THREAD_CPUTIME_ID) - worked;
    watch->paid_until = greater(watch->paid_until, began - SAVED_REST) + worked * REST_FACTOR;
    plan_next_look(watch, began, watch->most - watch->counted - uncounted);
    return passed;
}
