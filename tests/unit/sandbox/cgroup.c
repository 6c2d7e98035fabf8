/* Cgroups, on a tree of ordinary files. The kernel would fill a new cgroup's directory; here the
 * test does so beforehand, wherever the kernel's rules would give it the controllers. */
#include "sandbox/limits/cgroup.h"

#include <sys/xattr.h>

#include "tests/support/shell.h"

#define V2_FILES "cgroup.procs memory.max memory.swap.max pids.max"

SCRATCH_SUITE(cgroup);

static const struct hierarchies *host(void)
{
    static struct hierarchies fake = {.membership = "membership"};
    fake.mounts = scratch_text("%s/fs", sh_ok("pwd"));
    return &fake;
}

static void make_cgroup(const char *path, const char *files)
{
    sh_ok("mkdir -p fs/%s; cd fs/%s; touch %s", path, path, files);
}

static void stand_in_a_scope(void)
{
    put("membership", "0::/slice/scope\n");
    make_cgroup("slice/scope", V2_FILES);
    put("fs/slice/scope/memory.max", "max\n");
    put("fs/slice/scope/cpu.max", "max 100000\n");
    put("fs/slice/scope/cpuset.cpus", "\n");
}

/* The mechanism, or "none". */
static const char *enter(const char *controller, int64_t most)
{
    cleanup(cgroup_remove) struct cgroup cgroup = {0};
    cgroup_enter(&cgroup, host(), controller, "job", most, 77);
    return cgroup.path ? cgroup_mechanism(&cgroup) : "none";
}

static const char *settings(const char *path)
{
    return sh_ok("cd fs/%s; grep . * | xargs", path);
}

Test(cgroup, version_2_goes_beside_a_cgroup_that_holds_processes)
{
    stand_in_a_scope();
    make_cgroup("slice/job", V2_FILES);
    expect_text(enter("memory", 4096), "cgroup-v2");
    expect_text(enter("pids", 9), "cgroup-v2");
    expect_text(settings("slice/job"),
                "cgroup.procs:77 memory.max:4096 memory.swap.max:0 pids.max:9");
}

Test(cgroup, version_2_goes_below_the_root)
{
    put("membership", "0::/\n");
    make_cgroup(".", "cgroup.procs");
    make_cgroup("job", "cgroup.procs memory.max");
    expect_text(enter("memory", 4096), "cgroup-v2");
    expect_text(settings("job"), "cgroup.procs:77 memory.max:4096");
}

Test(cgroup, a_job_never_leaves_a_limit_that_is_on_skep)
{
    const char *limits[][2] = {{"memory.max", "8192\n"},      {"memory.high", "8192\n"},
                               {"cpu.max", "50000 100000\n"}, {"cpuset.cpus", "0-1\n"},
                               {"memory.swap.max", "0\n"},    {"io.max", "8:0 rbps=1024\n"}};
    stand_in_a_scope();
    make_cgroup("slice/job", V2_FILES);
    for (size_t i = 0; i < LENGTH(limits); i++) {
        put(scratch_text("fs/slice/scope/%s", limits[i][0]), limits[i][1]);
        expect_text(enter("memory", 4096), "none");
        sh_ok("rm fs/slice/scope/%s", limits[i][0]);
    }
    put("fs/slice/scope/pids.max", "500\n");
    expect_text(enter("memory", 4096), "cgroup-v2");
    expect_has(settings("slice/job"), "pids.max:500");
    expect_text(enter("pids", 900), "cgroup-v2");
    expect_has(settings("slice/job"), "pids.max:500");
}

static void stand_in_a_service(const char *members)
{
    put("membership", "0::/slice/unit\n");
    make_cgroup("slice/unit", "cgroup.subtree_control");
    make_cgroup("slice/unit/supervisor", "cgroup.procs");
    put("fs/slice/unit/cgroup.procs", members);
}

static const char *subdivided(void)
{
    cgroup_subdivide(host(), (const pid_t[]){77}, 1);
    return sh_ok("cd fs/slice/unit; cat supervisor/cgroup.procs cgroup.subtree_control");
}

Test(cgroup, only_a_delegated_one_that_holds_nobody_else_is_divided)
{
    stand_in_a_service("77\n");
    expect_text(subdivided(), "");
    cr_assert_eq(setxattr("fs/slice/unit", "user.delegate", "1", 1, 0), 0);
    stand_in_a_service("77\n78\n");
    expect_text(subdivided(), "");
    stand_in_a_service("77\n");
    expect_text(subdivided(), "77+memory");
}

static bool may_leave(const char *path)
{
    cleanup(position_free) struct position position = {0};
    put("membership", scratch_text("0::/%s\n", path));
    cr_assert(position_find(&position, host(), "memory"));
    return position_may_leave_session(&position, 1000);
}

Test(cgroup, only_the_users_own_unlimited_session_is_left_for_a_scope)
{
    const char *session = "user.slice/user-1000.slice/session-3.scope";
    cr_assert(may_leave(session));
    cr_assert(!may_leave(scratch_text("%s/below", session)));
    cr_assert(!may_leave("user.slice/user-1001.slice/session-3.scope"));
    cr_assert(!may_leave("system.slice/runner.service"));
    put(scratch_text("fs/%s/cpu.max", session), "50000 100000\n");
    cr_assert(!may_leave(session));
}

Test(cgroup, without_the_controller_none_is_claimed_or_left)
{
    stand_in_a_scope();
    expect_text(enter("memory", 4096), "none");
    expect_text(sh_ok("find fs -name job"), "");
}

Test(cgroup, one_that_is_out_of_sight_is_not_used)
{
    const char *memberships[] = {"0::/../scope\n", "0::/..\n", "0::/absent\n", "0::\n", ""};
    make_cgroup("../scope", V2_FILES);
    make_cgroup("../job", V2_FILES);
    make_cgroup("job", V2_FILES);
    for (size_t i = 0; i < LENGTH(memberships); i++) {
        put("membership", memberships[i]);
        expect_text(enter("memory", 4096), "none");
    }
}

Test(cgroup, version_1_goes_below_ours_on_a_host_that_has_both)
{
    put("membership", "4:memory:/a:b\n0::/\n");
    make_cgroup("memory/a:b", "cgroup.procs");
    make_cgroup("memory/a:b/job", "cgroup.procs memory.limit_in_bytes memory.memsw.limit_in_bytes");
    expect_text(enter("memory", 4096), "cgroup-v1");
    expect_text(settings("memory/a:b/job"),
                "cgroup.procs:77 memory.limit_in_bytes:4096 memory.memsw.limit_in_bytes:4096");
}

/* No process has these pids, as seen from here. */
Test(cgroup, an_empty_one_is_stale_only_if_no_skep_holds_it)
{
    cleanup(cgroup_remove) struct cgroup held = {0};
    stand_in_a_scope();
    make_cgroup("slice/skep-9999998-1", V2_FILES);
    cgroup_enter(&held, host(), "memory", "skep-9999998-1", 4096, 77);
    sh_ok("cd fs/slice; rm skep-*/*; mkdir skep-9999999-1");
    enter("memory", 4096);
    expect_text(sh_ok("cd fs/slice; echo skep-*"), "skep-9999998-1");
}

Test(cgroup, only_a_kill_or_a_refusal_is_a_hit)
{
    cleanup(cgroup_remove) struct cgroup memory = {0};
    cleanup(cgroup_remove) struct cgroup pids = {0};
    stand_in_a_scope();
    make_cgroup("slice/job", V2_FILES);
    cgroup_enter(&memory, host(), "memory", "job", 4096, 77);
    cgroup_enter(&pids, host(), "pids", "job", 9, 77);
    put("fs/slice/job/memory.events", "low 0\nhigh 0\nmax 31\noom 0\noom_kill 0\n");
    put("fs/slice/job/pids.events", "max 0\n");
    cr_assert(!cgroup_was_hit(&memory) && !cgroup_was_hit(&pids));
    put("fs/slice/job/memory.events", "low 0\nhigh 0\nmax 31\noom 1\noom_kill 1\n");
    put("fs/slice/job/pids.events", "max 2\n");
    cr_assert(cgroup_was_hit(&memory) && cgroup_was_hit(&pids));
}

Test(cgroup, a_kill_below_the_limit_is_told_from_one_at_it)
{
    cleanup(cgroup_remove) struct cgroup memory = {0};
    stand_in_a_scope();
    make_cgroup("slice/job", V2_FILES);
    cgroup_enter(&memory, host(), "memory", "job", 4096, 77);
    put("fs/slice/job/memory.events", "max 0\noom 0\noom_kill 0\n");
    cr_assert(!cgroup_was_starved(&memory));
    put("fs/slice/job/memory.events", "max 31\noom 0\noom_kill 1\n");
    cr_assert(cgroup_was_hit(&memory) && cgroup_was_starved(&memory));
    put("fs/slice/job/memory.events", "max 31\noom 1\noom_kill 1\n");
    cr_assert(!cgroup_was_starved(&memory));
}

Test(cgroup, the_ceiling_is_the_lowest_limit_above_us)
{
    stand_in_a_scope();
    cr_assert_eq(cgroup_ceiling(host(), "memory"), INT64_MAX);
    put("fs/memory.max", "9000\n");
    put("fs/slice/memory.max", "5000\n");
    cr_assert_eq(cgroup_ceiling(host(), "memory"), 5000);
    /* A container that has its own cgroup mounted as the top. */
    put("membership", "4:memory:/docker/0123\n");
    put("fs/memory/memory.limit_in_bytes", "7000\n");
    cr_assert_eq(cgroup_ceiling(host(), "memory"), 7000);
}
