#include "sandbox/limits/limits.h"

#include <inttypes.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "common/beneath.h"
#include "common/clock.h"
#include "sandbox/limits/figures.h"
#include "sandbox/limits/scope.h"

#define DEFAULT_PIDS 4096
#define FIRST_TO_KILL 1000

static const char *const names[] = {
    [LIMIT_MEMORY] = "memory", [LIMIT_PIDS] = "pids", [LIMIT_DISK] = "disk"};

/* Before Linux 5.14, RLIMIT_NPROC also counts the user's processes outside the sandbox. */
static bool counts_tasks_by_namespace(void)
{
    struct utsname system;
    return uname(&system) == 0 && strverscmp(system.release, "5.14") >= 0;
}

static int64_t lesser(int64_t one, int64_t other)
{
    return one < other ? one : other;
}

/* In a container, the machine's size says little: a share of the container's is left for skep. */
static int64_t default_memory(void)
{
    struct sysinfo host = {0};
    sysinfo(&host);
    int64_t installed = (int64_t)host.totalram * host.mem_unit;
    return lesser(installed, cgroup_ceiling(HOST_HIERARCHIES, "memory")) / 4 * 3;
}

static int64_t default_pids(void)
{
    return lesser(DEFAULT_PIDS, cgroup_ceiling(HOST_HIERARCHIES, "pids") / 4 * 3);
}

struct limits limits_default(int64_t free_space)
{
    return (struct limits){default_memory(), default_pids(), free_space / 10 * 9};
}

void limits_plan(struct limiter *limiter, const struct job *job, struct gauges *gauges)
{
    *limiter =
        (struct limiter){.job = job, .gauges = gauges, .has_rlimit = counts_tasks_by_namespace()};
    /* This can take long, so it comes before the job's time begins. */
    int64_t present = job->grants.limits.disk ? footprint_measure(job) : 0;
    limiter->workspace_at_start = present > 0 ? present : 0;
    limiter->free_at_start = footprint_free_space(job);
    limiter->most = limits_default(limiter->free_at_start);
    limits_override(&limiter->most, &job->grants.limits);
}

static void enter(struct limiter *limiter, const struct hierarchies *host, const char *name,
                  pid_t init)
{
    const struct limits *asked = &limiter->job->grants.limits;
    if (asked->memory)
        cgroup_enter(&limiter->memory, host, "memory", name, asked->memory, init);
    if (asked->pids) /* Pid 1 is not one of the job's tasks. */
        cgroup_enter(&limiter->pids, host, "pids", name, asked->pids + 1, init);
}

void limits_enter_cgroups(struct limiter *limiter, pid_t init)
{
    const struct limits *asked = &limiter->job->grants.limits;
    auto_free char *process = format("/proc/%d", init);
    figures_write(process, "oom_score_adj", FIRST_TO_KILL);
    if (!asked->memory && !asked->pids)
        return;
    auto_free char *name = cgroup_new_name();
    enter(limiter, HOST_HIERARCHIES, name, init);
    /* Tasks alone are not worth a call to systemd: RLIMIT_NPROC keeps those. */
    if (asked->memory && !limiter->memory.path && !limiter->pids.path)
        limiter->keeper = scope_open(name, init);
    if (limiter->keeper) {
        auto_free char *membership = format("/proc/%d/cgroup", limiter->keeper);
        enter(limiter, &(struct hierarchies){membership, HOST_HIERARCHIES->mounts}, name, init);
    }
    limiter->gauges->memory_in_cgroup = limiter->memory.path != NULL;
    limiter->gauges->pids_in_cgroup = limiter->pids.path != NULL;
}

static bool exceeds_disk(const struct limiter *limiter)
{
    if (!limiter->most.disk)
        return false;
    bool asked = limiter->job->grants.limits.disk != 0;
    /* Others write to the filesystem too, so its growth is only a bound on the job's share. */
    int64_t growth = limiter->free_at_start - footprint_free_space(limiter->job);
    if (!asked && growth <= limiter->most.disk)
        return false;
    int64_t size = footprint_measure(limiter->job);
    int64_t written = size < 0 ? growth : size - limiter->workspace_at_start;
    limiter->gauges->written_bytes = written;
    return written + (asked ? limiter->gauges->scratch_bytes : 0) > limiter->most.disk;
}

bool limits_check_outside(const struct limiter *limiter)
{
    if (limiter->gauges->exceeded)
        return true;
    enum limit passed = cgroup_was_hit(&limiter->memory) ? LIMIT_MEMORY
                        : cgroup_was_hit(&limiter->pids) ? LIMIT_PIDS
                        : exceeds_disk(limiter)          ? LIMIT_DISK
                                                         : LIMIT_NONE;
    if (passed)
        limiter->gauges->exceeded = passed;
    return passed != LIMIT_NONE;
}

int64_t limits_next_check(int64_t began_ms)
{
    int64_t now = clock_steady_ms(), rest = (now - began_ms) * REST_FACTOR;
    return now + (rest > CHECK_INTERVAL_MS ? rest : CHECK_INTERVAL_MS);
}

static void add_limit(cJSON *limits, enum limit limit, int64_t most, const char *mechanism)
{
    cJSON *entry = json_set(limits, names[limit], json_object());
    json_set_integer(entry, "limit", most);
    json_set_text(entry, "mechanism", mechanism);
}

static char *describe_excess(const struct limiter *limiter, enum limit limit)
{
    const struct limits *most = &limiter->most;
    if (limit == LIMIT_MEMORY && cgroup_was_starved(&limiter->memory))
        return copy_text("the machine, or a cgroup that holds skep, ran out of memory while the "
                         "job was within --memory; run fewer jobs at once, or add memory there");
    if (limit == LIMIT_PIDS)
        return format("the job wanted more than %" PRId64 " processes and threads; raise --pids",
                      most->pids);
    auto_free char *size = size_text((size_t)(limit == LIMIT_MEMORY ? most->memory : most->disk));
    return format("the job used more than %s of %s; raise --%s", size, names[limit], names[limit]);
}

/* A process may have peaked between two checks, or before the first. */
static void add_peak_memory(cJSON *usage, int64_t seen)
{
    int64_t largest = json_integer(usage, "peak_rss_bytes", 0);
    json_set_integer(usage, "peak_memory_bytes", seen > largest ? seen : largest);
}

void limits_report(const struct limiter *limiter, cJSON *report)
{
    const struct limits *most = &limiter->most;
    const char *memory = cgroup_mechanism(&limiter->memory);
    const char *pids = cgroup_mechanism(&limiter->pids);
    cJSON *limits = json_set(report, "limits", json_object());
    add_limit(limits, LIMIT_MEMORY, most->memory, memory ? memory : "watcher");
    add_limit(limits, LIMIT_PIDS, most->pids,
              pids                  ? pids
              : limiter->has_rlimit ? "rlimit"
                                    : "watcher");
    add_limit(limits, LIMIT_DISK, most->disk, most->disk ? "watcher" : "none");

    add_peak_memory(json_get(report, "usage"), limiter->gauges->peak_memory_bytes);

    enum limit exceeded = limiter->gauges->exceeded;
    json_set_text(report, "ended_by", names[exceeded]);
    if (exceeded) {
        auto_free char *hint = describe_excess(limiter, exceeded);
        json_append(json_get(report, "denials"), denial_new("limit", names[exceeded], 1, hint));
    }
}

void limits_free(struct limiter *limiter)
{
    cgroup_remove(&limiter->memory);
    cgroup_remove(&limiter->pids);
    scope_close(&limiter->keeper);
}
