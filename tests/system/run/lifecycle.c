/* A run that is still going: following it, stopping it, and cleaning up around it. */
#include "tests/system/run/fixture.h"

RUN_SUITE(run_lifecycle);

#define LINGERING "change(); linger(); wait()"
#define NO_SURVIVOR "flock -n gate/lock true"

Test(run_lifecycle, logs_follows_a_run_to_its_end)
{
    run_start("--verify 'echo checked'", "print('before'); wait(); print('after'); change()");
    const char *logs = sh_ok("skep logs $ID --follow > seen &\n"
                             "until grep -qs before seen; do sleep 0.02; done\n"
                             "touch gate/open; wait $!; cat seen");
    expect_has(logs, "output | after");
    expect_has(logs, "verify | checked");
    expect_completed(run_await());
}

Test(run_lifecycle, cancel_ends_every_process_and_keeps_the_patch)
{
    run_start("", LINGERING);
    expect_status(sh(NO_SURVIVOR), 1);
    expect_has(sh("skep review $ID --approve --force").err, "still going");
    expect_has(sh_ok("skep cancel $ID"), "cancelled");
    sh_ok(NO_SURVIVOR);
    expect_end(run_await(), 3, "cancelled", "cancelled");
    expect_has(evidence("change.patch"), "+changed");
    expect_has(sh_ok("skep cancel $ID"), "already ended");
}

Test(run_lifecycle, cancel_ends_a_reverification)
{
    run_start("--verify 'echo at the gate; sleep 300'", "change()");
    wait_until("grep -q '| at the gate' progress");
    sh_ok("skep cancel $ID");
    struct ended run = run_await();
    expect_end(run, 3, "cancelled", "cancelled");
    expect_field(run, "reverify.outcome", "unavailable");
}

Test(run_lifecycle, an_interrupt_lets_the_job_clean_up)
{
    run_start("", "try: " LINGERING "\n"
                  "except KeyboardInterrupt: time.sleep(0.2); print('cleaned up'); sys.exit()");
    sh_ok("kill -INT $(cat pid)");
    expect_end(run_await(), 3, "cancelled", "cancelled");
    expect_has(evidence("output.log"), "cleaned up");
    sh_ok(NO_SURVIVOR);
}

Test(run_lifecycle, an_interrupt_reaches_a_trap_under_the_built_in_worker)
{
    put("code", "Language: shell\nCode:\ntrap 'sleep 0.2; echo cleaned up; exit' INT\n"
                "echo trapping; while :; do sleep 0.05; done\n");
    struct ran ran = sh("env --default-signal skep run repo - --caste script < code 2> progress &\n"
                        "until grep -qs '| trapping' progress; do sleep 0.02; done\n"
                        "kill -INT $!; wait $!");
    expect_status(ran, 3);
    expect_has(sh_ok("cat progress"), "| cleaned up");
}

Test(run_lifecycle, termination_leaves_a_record_and_no_process)
{
    run_start("", LINGERING);
    sh_ok("kill -TERM $(cat pid)");
    expect_end(run_await(), 3, "cancelled", "cancelled");
    sh_ok(NO_SURVIVOR);
}

Test(run_lifecycle, killing_the_supervisor_ends_the_job_and_the_run)
{
    run_start("", LINGERING);
    sh_ok("kill -KILL $(cat pid)");
    wait_until(NO_SURVIVOR);
    expect_end(run_await(), 137, "supervisor_lost", "killed");
    expect_has(sh_ok("skep status"), "worker_crashed");
    expect_text(sh_ok("ls state/work"), "");
}

Test(run_lifecycle, a_reader_that_leaves_does_not_end_the_run)
{
    sh_ok("skep run repo --worker-cmd tools/worker.py 'sh(\"seq 50000\"); change()' 2>&1 | true");
    expect_text(field(parsed(sh_ok("skep status --json")), "0.state"), "completed");
}

/* As with a pager that waits for a key. */
Test(run_lifecycle, a_reader_that_stalls_does_not_stop_the_wall_clock)
{
    sh_ok("{ skep run repo --worker-cmd tools/worker.py " GATE " --budget-wall-clock 3 "
          "  'linger(); print(\"lingering\"); sh(\"yes\")' 2>&1 || test $? = 6; } |"
          "{ grep -q '| lingering'; flock gate/lock true; }");
    expect_text(field(parsed(sh_ok("skep status --json")), "0.reason"), "wall_clock_exceeded");
}

Test(run_lifecycle, gc_takes_only_snapshots_that_are_not_in_use)
{
    run_python("", "change()");
    commit_in_repo("echo second > b.txt");
    run_start("--verify 'grep second b.txt'", "wait(); change()");
    expect_has(sh_ok("skep gc"), "removed 1 snapshot and 0 abandoned");
    put("gate/open", "");
    expect_completed(run_await());
    expect_has(sh_ok("skep gc"), "removed 1 snapshot");
    expect_text(sh_ok("ls state/cache/snapshots"), "");
}

Test(run_lifecycle, gc_keeps_old_runs_that_await_a_decision)
{
    run_python("", "finish('failed')");
    run_python("", "change()");
    expect_has(sh_ok("skep gc --older-than 1"), "deleted 0 runs");
    expect_has(sh_ok("skep gc --older-than 0"), "deleted 1 run ");
    expect_text(sh_ok("ls state/runs"), sh_ok("echo $ID"));
}

Test(run_lifecycle, a_dozen_runs_share_a_cold_cache_while_gc_sweeps_it)
{
    sh_ok("for n in $(seq 12); do\n"
          "  skep run repo --quiet --worker-cmd tools/worker.py \"write('f$n', 'x')\" "
          "    --verify \"test \\\"\\$(echo f*)\\\" = f$n -a -s dir/d.txt\" & jobs=\"$jobs $!\"\n"
          "  skep gc & jobs=\"$jobs $!\"\n"
          "done; for job in $jobs; do wait $job || failed=1; done; exit ${failed-0}");
    expect_text(sh_ok("skep status | grep -c 'to review'"), "12");
}
