/* Pid 1's part: the job's processes, as its own /proc shows them, and its scratch space. */
#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/vfs.h>

#include "common/file.h"
#include "common/path.h"
#include "sandbox/limits/figures.h"
#include "sandbox/limits/limits.h"
#include "sandbox/limits/tasks.h"

struct census {
    int64_t tasks;
    int64_t private_bytes;
    int64_t shared_bytes;
};

/* The kernel stops a job only just past its limits, so that a watcher can see them passed. */
#define SCRATCH_MARGIN ((int64_t)MIB)
#define TASK_MARGIN 1
/* An exact census of this much memory takes a few milliseconds. */
#define QUICKLY_COUNTED ((int64_t)(1024 * MIB))

int64_t limits_scratch_size(const struct limiter *limiter)
{
    int64_t disk = limiter->job->grants.limits.disk, memory = limiter->most.memory;
    return (disk && disk < memory ? disk : memory) + SCRATCH_MARGIN;
}

int limits_restrict(const struct limiter *limiter, struct error *err)
{
    struct rlimit tasks;
    rlim_t most = (rlim_t)limiter->most.pids + TASK_MARGIN + 1; /* and pid 1 */
    if (!limiter->has_rlimit || getrlimit(RLIMIT_NPROC, &tasks) < 0 || tasks.rlim_max <= most)
        return 0;
    tasks = (struct rlimit){tasks.rlim_cur < most ? tasks.rlim_cur : most, most};
    return setrlimit(RLIMIT_NPROC, &tasks) < 0 ? error_errno(err, "cannot limit processes") : 0;
}

static int64_t bytes_of(const char *figures, const char *label)
{
    return figures_get(figures, label) * (int64_t)KIB;
}

/* Once a process's first thread has ended, only the others show its memory. */
static char *find_other_thread(const char *process)
{
    auto_free char *threads = path_join(process, "task");
    auto_strings struct strings names = {0};
    directory_list(AT_FDCWD, threads, SIZE_MAX, &names);
    strings_each (name, &names) {
        if (!text_is(name, strrchr(process, '/') + 1))
            return path_join(threads, name);
    }
    return copy_text(process);
}

static void count_process(struct census *census, const char *pid, bool exact)
{
    auto_free char *directory = path_join("/proc", pid);
    auto_free char *status = figures_read(directory, "status");
    if (figures_get(status, "Threads:") > 1 && !strstr(status, "\nRssAnon:")) {
        replace_text(&directory, find_other_thread(directory));
        replace_text(&status, figures_read(directory, "status"));
    }
    /* A process that is not dumpable keeps this from us, and is charged in full. */
    auto_free char *shares = exact ? figures_read(directory, "smaps_rollup") : NULL;
    census->tasks += figures_get(status, "Threads:");
    census->private_bytes += shares ? bytes_of(shares, "Pss_Anon:") + bytes_of(shares, "SwapPss:")
                                    : bytes_of(status, "RssAnon:") + bytes_of(status, "VmSwap:");
    census->shared_bytes += shares ? bytes_of(shares, "Pss_Shmem:") : bytes_of(status, "RssShmem:");
}

/* An `exact` census divides each page among those who share it, which takes much longer. */
static struct census take_census(bool exact)
{
    struct census census = {0};
    auto_strings struct strings names = {0};
    directory_list(AT_FDCWD, "/proc", SIZE_MAX, &names);
    strings_each (name, &names) {
        if (isdigit((unsigned char)*name) && !text_is(name, "1"))
            count_process(&census, name, exact);
    }
    return census;
}

/* The job's root is on the same filesystem as all of its scratch space. */
static int64_t measure_scratch(void)
{
    struct statfs root;
    return statfs("/", &root) < 0 ? 0 : (int64_t)(root.f_blocks - root.f_bfree) * root.f_bsize;
}

bool limits_have_room(const struct limiter *limiter, int64_t bytes)
{
    int64_t disk = limiter->job->grants.limits.disk;
    return !disk || limiter->gauges->written_bytes + measure_scratch() + bytes <= disk;
}

/* Shared memory may be a mapping of scratch files, so only the larger of the two counts. */
static int64_t memory_used(struct census census, int64_t scratch)
{
    return census.private_bytes + (census.shared_bytes > scratch ? census.shared_bytes : scratch);
}

/* The least of some exact censuses, stopping at one that is within `enough`. A census is no
 * snapshot: a fork or exit during one can make pages count twice. */
static int64_t confirm_memory(int64_t used, int64_t scratch, int64_t enough, int censuses)
{
    for (; censuses > 0 && used > enough; censuses--) {
        int64_t exact = memory_used(take_census(true), scratch);
        used = exact < used ? exact : used;
    }
    return used;
}

/* Also keeps the peak. A slow census puts off the next check, so none is taken for the peak's sake
 * while a large job nears a limit that only we keep: there, a shared page may count twice. */
static bool exceeds_memory(const struct limiter *limiter, struct census rough, int64_t scratch)
{
    struct gauges *gauges = limiter->gauges;
    int64_t most = limiter->most.memory, used = memory_used(rough, scratch);
    bool watched = !gauges->memory_in_cgroup;
    if (watched && used > most)
        used = confirm_memory(used, scratch, most, 3);
    else if (!watched || used <= most / 2 || used <= QUICKLY_COUNTED)
        used = confirm_memory(used, scratch, gauges->peak_memory_bytes, 2);
    if (used > gauges->peak_memory_bytes)
        gauges->peak_memory_bytes = used;
    return watched && used > most;
}

bool limits_check_inside(const struct limiter *limiter)
{
    struct gauges *gauges = limiter->gauges;
    if (gauges->exceeded)
        return true;
    struct census census = take_census(false);
    int64_t scratch = measure_scratch(), disk = limiter->job->grants.limits.disk;
    if (limiter->job->grants.allow_nested)
        scratch += tmpfs_measure_nested();
    gauges->scratch_bytes = scratch;
    if (census.tasks > limiter->most.pids && tasks_count() > limiter->most.pids)
        gauges->exceeded = LIMIT_PIDS;
    else if (disk && scratch > disk)
        gauges->exceeded = LIMIT_DISK;
    else if (exceeds_memory(limiter, census, scratch))
        gauges->exceeded = LIMIT_MEMORY;
    return gauges->exceeded != LIMIT_NONE;
}
