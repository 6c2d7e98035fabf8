/* Jobs that want too much. Each is bounded by itself, and by an outer limit as well. */
#include <unistd.h>

#include "tests/system/run/fixture.h"
#include "tests/system/sandbox/confined.h"

/* That counts all tasks of the user, and one test here makes 4,096 while the others run. */
#define CAPPED "prlimit --nproc=10000 --fsize=400000000 "
#define PYTHON "prlimit --as=1000000000 python3 -c "
#define MEMORY_HOG PYTHON "\"import time; x = b'x' * (200 << 20); time.sleep(10)\""
#define FORKER "for i in $(seq 100); do sleep 10 & done; wait"
#define NO_CGROUP "mount -t tmpfs -o ro none /sys/fs/cgroup"
#define FILLER(path) "head -c 40M /dev/zero > " path " && sleep 10"

SANDBOX_SUITE(limits_exec);
SANDBOX_SUITE(root_limits);
RUN_SUITE(limits_run);

static struct ran capped(const char *options, const char *script)
{
    return sh(CAPPED "%s", job(options, script));
}

/* Runs a command as the same user, in a mount namespace that `mounts` has prepared. */
static struct ran after_mounting(const char *mounts, const char *command)
{
    const char *as_before =
        scratch_text("unshare --map-user %u --map-group %u", getuid(), getgid());
    put("mounting",
        scratch_text("set -e; (%s); exec %s \"$@\"", mounts, getuid() ? as_before : ""));
    return sh("unshare -m %s sh mounting %s", getuid() ? "-r" : "", command);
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

Test(limits_exec, the_default_ends_a_job_with_too_many_threads)
{
    put("threads.py", "import _thread, time\n"
                      "_thread.stack_size(1 << 16)\n"
                      "try:\n"
                      "    for _ in range(4200): _thread.start_new_thread(time.sleep, (150,))\n"
                      "finally:\n"
                      "    time.sleep(30)\n");
    expect_ended_by("pids", sh("%s", job("", "python3 threads.py")));
}

Test(limits_exec, a_cap_is_kept_and_explained_where_no_cgroup_is_writable)
{
    expect_ended_by("memory", after_mounting(NO_CGROUP, job("--memory 64M", MEMORY_HOG)));
    expect_text(field(last_report(), "limits.memory.mechanism"), "watcher");
    expect_ended_by("pids", after_mounting(NO_CGROUP, job("--pids 20", FORKER)));
    expect_text(field(last_report(), "limits.pids.mechanism"), "rlimit");
}

/* No timed check would see these but by chance: each round is over at once. */
Test(limits_exec, bursts_of_threads_are_reported)
{
    put("bursts.py", "import threading\n"
                     "for _ in range(200):\n"
                     "    done = threading.Event()\n"
                     "    try:\n"
                     "        for _ in range(20): threading.Thread(target=done.wait).start()\n"
                     "    except RuntimeError: done.set()\n"
                     "    for thread in threading.enumerate()[1:]: thread.join()\n");
    expect_ended_by("pids", after_mounting(NO_CGROUP, job("--pids 10", "python3 bursts.py")));
}

Test(limits_exec, many_forks_within_the_limit_are_not_reported)
{
    const char *rounds =
        "exec perl -e 'for (1..100) { fork // die or exit for 1..4; 1 while wait > 0 }'";
    expect_status(after_mounting(NO_CGROUP, job("--strict --pids 5", rounds)), 0);
}

/* A container's cgroup is imitated by files, so that the test needs no privilege. */
Test(limits_exec, the_defaults_follow_a_containers_limits)
{
    const char *container = "mount -t tmpfs none /sys/fs/cgroup; cd /sys/fs/cgroup; "
                            "mkdir memory pids; echo 40 | tee pids.max > pids/pids.max; "
                            "echo 134217728 | tee memory.max > memory/memory.limit_in_bytes";
    expect_ended_by("memory", after_mounting(container, job("", MEMORY_HOG)));
    expect_text(field(last_report(), "limits.memory.limit"), "100663296");
    expect_ended_by("pids", after_mounting(container, job("", FORKER)));
    expect_text(field(last_report(), "limits.pids.limit"), "30");
    /* This one ends at once, and with 0. */
    const char *burst = "exec perl -e 'for (1..60) { my $child = fork // last; $child or exit }'";
    expect_ended_by("pids", after_mounting(container, job("", burst)));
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

#define IN_OWN_TMPFS(script)                                                                       \
    "bwrap --unshare-user --bind / / --dev /dev --tmpfs /tmp sh -c '" script "'"

Test(limits_exec, a_tmpfs_of_a_nested_sandbox_is_scratch_space)
{
    expect_ended_by("memory",
                    capped("--allow-nested --memory 32M", IN_OWN_TMPFS(FILLER("/tmp/big"))));
    expect_ended_by("disk", capped("--allow-nested --disk 32M", IN_OWN_TMPFS(FILLER("/tmp/big"))));
}

Test(limits_exec, a_tmpfs_counts_once_however_many_namespaces_have_it)
{
    inside_ok("--allow-nested --disk 50M",
              "head -c 20M /dev/zero >~/outer && " IN_OWN_TMPFS(
                  "head -c 20M /dev/zero >/tmp/inner && bwrap --bind / / sleep 0.4"));
}

/* The job could tell from its own end what lies behind the caller's descriptor 9. */
Test(limits_exec, a_link_in_place_of_a_tmpfs_leads_to_none_of_the_hosts)
{
    const char *host =
        "mkdir ../host; mount -t tmpfs none ../host; head -c 3M /dev/zero >../host/a";
    const char *command =
        job("--allow-nested --disk 2M",
            "unshare -rm sh -ec 'mkdir -p /tmp/a/b; mount -t tmpfs none /tmp/a/b; "
            "mount -t tmpfs none /tmp/a; ln -s /proc/1/fd/9 /tmp/a/b; sleep 0.4'");
    put("holding", "exec \"$@\" 9<../host");
    expect_status(after_mounting(host, scratch_text("sh holding %s", command)), 0);
}

Test(limits_exec, shared_pages_count_once)
{
    const struct ran ran =
        capped("--memory 128M", PYTHON "\"import os, time; x = b'x' * (50 << 20); "
                                       "os.fork(); os.fork(); os.fork(); time.sleep(0.5)\"");
    expect_status(ran, 0);
}

Test(limits_exec, the_peak_is_the_whole_jobs_and_counts_a_shared_page_once)
{
    /* Four processes share 40 MiB, and each has 40 MiB of its own. */
    put("four.py", "import os, time\n"
                   "shared = b'x' * (40 << 20)\n"
                   "os.fork(); os.fork()\n"
                   "own = b'y' * (40 << 20)\n"
                   "os.mkdir(f'/tmp/ready{os.getpid()}')\n"
                   "while sum(n.startswith('ready') for n in os.listdir('/tmp')) < 4:\n"
                   "    time.sleep(0.01)\n"
                   "time.sleep(4)\n");
    const char *options[] = {"", "--memory 1G"};
    for (size_t i = 0; i < LENGTH(options); i++) {
        inside_ok(options[i], "python3 four.py");
        const cJSON *usage = json_get(last_report(), "usage");
        int64_t peak = json_integer(usage, "peak_memory_bytes", 0) >> 20;
        cr_assert(peak >= 200 && peak < 280, "%d MiB", (int)peak);
        cr_assert_lt(json_integer(usage, "peak_rss_bytes", 0) >> 20, 120);
    }
}

Test(limits_exec, a_hog_whose_first_thread_has_ended_is_seen)
{
    put("hog.py", "import ctypes, os, threading, time\n"
                  "def hog():\n"
                  "    while 'zombie' not in open('/proc/self/status').read(): time.sleep(0.01)\n"
                  "    x = b'x' * (200 << 20); time.sleep(10); os._exit(0)\n"
                  "threading.Thread(target=hog).start()\n"
                  "ctypes.CDLL(None).pthread_exit(0)\n");
    expect_ended_by("memory", capped("--memory 64M", "python3 hog.py"));
}

Test(limits_exec, the_kernel_would_kill_the_job_before_anything_else)
{
    expect_text(inside_ok("", "cat /proc/self/oom_score_adj"), "1000");
}

Test(limits_exec, node_runs_in_512_megabytes)
{
    expect_text(inside_ok("--memory 512M", "node -e 'setTimeout(console.log, 300, 42)'"), "42");
}

Test(limits_exec, a_jvm_runs_in_512_megabytes)
{
    put("Main.java", "class Main { public static void main(String[] words) throws Exception {\n"
                     "    Thread.sleep(300); System.out.println(42); } }\n");
    expect_text(inside_ok("--strict --memory 512M", "java Main.java"), "42");
}

/* What a JVM does for its heap. */
Test(limits_exec, address_space_that_is_only_reserved_does_not_count)
{
    inside_ok("--strict --memory 64M", "python3 -c 'import mmap, time; heap = mmap.mmap(-1, 8 << "
                                       "30, mmap.MAP_PRIVATE, 0); time.sleep(0.3)'");
}

Test(limits_exec, a_forker_is_ended)
{
    expect_ended_by("pids", capped("--pids 20", FORKER));
}

Test(limits_exec, a_job_may_have_exactly_its_number_of_tasks)
{
    inside_ok("--pids 3", "sleep 0.3 & first=$!; sleep 0.3 & wait $!; wait $first");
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

Test(limits_run, no_part_is_kept_of_a_file_that_does_not_fit)
{
    put("hog", "#!/bin/sh\nhead -c 20M /dev/zero > big\n");
    put("fill", "skep run --json --caste script repo - < hog; find state -name big > parts\n");
    struct ran ran =
        after_mounting("mkdir -p state; mount -t tmpfs -o size=32M,mode=700 none state", "sh fill");
    expect_has(ran.out, "files/big: No space left");
    expect_text(sh_ok("cat parts"), "");
}

Test(limits_run, the_default_ends_a_job_that_fills_the_disk_and_gives_the_space_back)
{
    put("hog", "#!/bin/sh\nhead -c 40M /dev/zero > big.log 2> /dev/null; sleep 10\n");
    put("fill", "skep run --json --caste script \"$@\" repo - < hog; status=$?\n"
                "du -sm state | cut -f1 > used; exit $status\n");
    strings_each (mode, &modes) {
        struct ran ran =
            after_mounting("mkdir -p state; mount -t tmpfs -o size=32M,mode=700 none state",
                           scratch_text("sh fill %s", mode));
        expect_end(ended_as(ran), 3, "limit_exceeded", "raise --disk");
        sh_ok("test $(cat used) -lt 4");
    }
}

Test(limits_run, a_small_commit_that_expands_past_the_disk_is_refused)
{
    commit_in_repo("head -c 1M /dev/zero > wide; for i in $(seq 40); do ln wide wide$i; done");
    struct ran ran =
        after_mounting("mkdir -p state; mount -t tmpfs -o size=32M,mode=700 none state",
                       "skep run --caste script repo pass");
    expect_status(ran, 3);
    expect_has(ran.err, "would nearly fill the disk");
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
