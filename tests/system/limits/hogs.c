/* Jobs that want too much. Each is bounded by itself, and by an outer limit as well. */
#include "tests/system/run/fixture.h"
#include "tests/system/sandbox/confined.h"

#define CAPPED "prlimit --nproc=2000 --fsize=400000000 "
#define PYTHON "prlimit --as=1000000000 python3 -c "
#define MEMORY_HOG PYTHON "\"import time; x = b'x' * (200 << 20); time.sleep(10)\""
#define FORKER "for i in $(seq 100); do sleep 10 & done; wait"
#define FILLER(path) "head -c 40M /dev/zero > " path " && sleep 10"

SANDBOX_SUITE(limits_exec);
SANDBOX_SUITE(root_limits);
RUN_SUITE(limits_run);

static struct ran capped(const char *options, const char *script)
{
    return sh(CAPPED "%s", job(options, script));
}

static struct ended run_shell(const char *options, const char *script)
{
    put("hog", scratch_text("import os; os.system('''%s ''')", script));
    return ended_as(sh(CAPPED "skep run --json --caste script %s repo - < hog", options));
}

static void expect_ended_by(const char *limit, struct ran ran)
{
    expect_status(ran, 137);
    expect_has(ran.err, scratch_text("raise --%s", limit));
    expect_text(field(last_report(), "ended_by"), limit);
    expect_text(field(last_report(), "denials.0.kind"), "limit");
    expect_text(field(last_report(), "denials.0.target"), limit);
}

Test(limits_exec, defaults_need_no_cgroup)
{
    inside_ok("", "sleep 0.3");
    expect_text(field(last_report(), "ended_by"), "null");
    expect_text(field(last_report(), "limits.memory.mechanism"), "watcher");
    expect_text(field(last_report(), "limits.pids.limit"), "4096");
}

Test(limits_exec, sizes_are_read_as_people_type_them)
{
    const char *good[] = {"512M", "512MB", "512MiB", "512Mi", "0.5g", "524288k", "536870912"};
    for (size_t i = 0; i < LENGTH(good); i++) {
        inside_ok(scratch_text("--disk %s", good[i]), "true");
        expect_text(field(last_report(), "limits.disk.limit"), "536870912");
    }
    const char *bad[] = {"512", "0", "-1G", "1e9", "G", "5X", "1GG", "9999T", "''"};
    for (size_t i = 0; i < LENGTH(bad); i++)
        expect_has(sh("skep exec --memory %s -- true", bad[i]).err, "as in --memory 512M");
}

Test(limits_exec, a_memory_hog_is_ended)
{
    expect_ended_by("memory", capped("--memory 64M", MEMORY_HOG));
}

Test(limits_exec, scratch_files_count_as_memory)
{
    expect_ended_by("memory", capped("--memory 32M", FILLER("/tmp/big")));
}

Test(limits_exec, shared_pages_count_once)
{
    const struct ran ran =
        capped("--memory 128M", PYTHON "\"import os, time; x = b'x' * (50 << 20); "
                                       "os.fork(); os.fork(); os.fork(); time.sleep(0.5)\"");
    expect_status(ran, 0);
}

Test(limits_exec, node_runs_in_512_megabytes)
{
    expect_text(inside_ok("--memory 512M", "node -e 'setTimeout(console.log, 300, 42)'"), "42");
}

Test(limits_exec, a_forker_is_ended)
{
    expect_ended_by("pids", capped("--pids 20", FORKER));
}

Test(limits_exec, a_job_may_have_exactly_its_number_of_tasks)
{
    inside_ok("--pids 3", "sleep 0.3 & sleep 0.3 & wait");
}

Test(limits_exec, a_filler_of_scratch_space_is_ended)
{
    expect_ended_by("disk", capped("--disk 8M", FILLER("/tmp/big")));
}

Test(root_limits, a_cgroup_is_removed_even_after_skep_is_killed)
{
    const char *name_it = "grep -o 'skep-.*' /proc/self/cgroup || echo skep-none";
    const char *killed = sh_ok("skep exec --pids 9 -- sh -c \"%s; sleep 10\" > name & "
                               "until test -s name; do sleep 0.01; done; kill -9 $!; cat name",
                               name_it);
    wait_until(scratch_text("skep exec --pids 9 -- true; ! find /sys/fs/cgroup -name %s | grep .",
                            killed));
    expect_text(sh("find /sys/fs/cgroup -name %s", inside_ok("--pids 9", name_it)).out, "");
}

Test(limits_run, the_record_names_the_limit_that_ended_the_worker)
{
    const struct ended run = run_shell("--memory 64M", MEMORY_HOG);
    expect_end(run, 3, "limit_exceeded", "more than 64 MiB of memory; raise --memory");
    expect_field(run, "denials.0.target", "memory");
    expect_field(run, "limits.memory.limit", "67108864");
}

Test(limits_run, a_filler_of_the_workspace_is_ended)
{
    strings_each (mode, &modes) {
        const struct ended run = run_shell(scratch_text("--disk 8M %s", mode), FILLER("big.log"));
        expect_end(run, 3, "limit_exceeded", "raise --disk");
    }
}

Test(limits_run, verification_has_the_limits_too)
{
    const struct ended run = run_commands("--pids 20 --verify '" FORKER "'", "echo new > a.txt");
    expect_end(run, 3, "reverify_failed", "raise --pids");
}

Test(limits_run, a_runs_limit_overrides_the_projects)
{
    sh_ok("skep project setup repo --disk 1G --pids 50 && skep project setup repo --disk 2G");
    const struct ended run = run_commands("--pids 70", "true");
    expect_field(run, "limits.disk.limit", "2147483648");
    expect_field(run, "limits.pids.limit", "70");
}

Test(limits_run, endless_output_ends_the_job)
{
    const struct ended run =
        run_python("--quiet", "import os\nfor _ in range(3000): os.write(1, b'x' * (1 << 20))");
    expect_end(run, 3, "limit_exceeded", "printed more than 2 GiB");
    expect_field(run, "denials.0.target", "output");
}
