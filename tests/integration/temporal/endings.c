/* Cancellation, time-outs and signals. */
#include "tests/integration/temporal/cluster.h"

CLUSTER_SUITE(temporal_ending);

/* The lock is free exactly when none of the job's processes is left. */
#define HOLDS_THE_LOCK                                                                             \
    SCRIPT("exec 3< $GATE/lock; flock 3; until test -e $GATE/open; do sleep 0.1; done")
#define LOCK_IS_FREE "flock -n gate/lock true"

static void start_waiting_job(const char *options)
{
    job_start("skep.run", HOLDS_THE_LOCK, options);
    wait_until("! " LOCK_IS_FREE);
}

Test(temporal_ending, a_cancellation_ends_the_sandbox)
{
    worker_start("a", GATE);
    start_waiting_job("--heartbeat-timeout 8s");
    sh_ok(TEMPORAL "activity cancel -a job");
    expect_has(field(job_await(), "failure"), "canceledFailureInfo");
    sh_ok(LOCK_IS_FREE);
    expect_text(field(worker_runs("a"), "0.reason"), "cancelled");
}

Test(temporal_ending, a_termination_ends_the_sandbox)
{
    worker_start("a", GATE);
    start_waiting_job("--heartbeat-timeout 8s --start-to-close-timeout 1h");
    sh_ok(TEMPORAL "activity terminate -a job");
    wait_until(LOCK_IS_FREE);
}

Test(temporal_ending, a_time_out_ends_the_sandbox_even_without_the_server)
{
    static const char *const limits[] = {"--start-to-close-timeout 6s",
                                         "--start-to-close-timeout 1h --heartbeat-timeout 6s"};
    worker_start("a", GATE);
    for (size_t i = 0; i < LENGTH(limits); i++) {
        start_waiting_job(scratch_text("--retry-maximum-attempts 1 %s", limits[i]));
        server_stop("temporal", "KILL");
        wait_until(LOCK_IS_FREE);
        temporal_start();
        expect_text(field(job_await(), "status"), "FAILED");
    }
}

Test(temporal_ending, a_signal_drains_and_a_second_gives_the_job_back)
{
    worker_start("a", GATE);
    start_waiting_job("");
    sh_ok("kill $(cat a.pid)");
    wait_until("grep finishing a.log");
    expect_status(sh("sleep 1.5; " LOCK_IS_FREE), 1);
    cr_assert_eq(server_stop("a", "TERM"), 0);
    sh_ok(LOCK_IS_FREE);

    worker_start("a", GATE);
    wait_until("! " LOCK_IS_FREE);
    sh_ok("kill $(cat a.pid)");
    wait_until("grep finishing a.log");
    put("gate/open", "");
    expect_text(field(job_await(), "result.state"), "completed");
    expect_text(field(job_describe(), "attempt"), "2");
    wait_until("test -e a.status");
    expect_text(sh_ok("cat a.status"), "0");
}

Test(temporal_ending, a_killed_worker_leaves_no_job)
{
    worker_start("a", GATE);
    start_waiting_job("");
    server_stop("a", "KILL");
    wait_until(LOCK_IS_FREE);
    expect_text(field(worker_runs("a"), "0.reason"), "supervisor_lost");
}

Test(temporal_ending, two_hundred_jobs_outlive_a_worker_and_a_restart_of_the_server)
{
    worker_start("a", "--jobs 4");
    worker_start("b", "--jobs 4");
    const char *fleet = "python3 \"$SOURCE/scripts/temporal-fleet.py\"";
    sh_ok("%s submit 200 $REMOTE 'sleep 0.3'", fleet);
    wait_until("test $(grep -c completed a.log) -ge 20");
    server_stop("a", "KILL");
    wait_until("test $(cat a.log b.log | grep -c completed) -ge 100");
    server_stop("temporal", "KILL");
    temporal_start();

    /* It fails unless each job has one result, with its own output and a run of its own. */
    const cJSON *tally = parsed(sh_ok("%s collect 200", fleet));
    cr_assert_gt(json_integer(tally, "retried", 0), 0);
    expect_text(field(tally, "workers"), "[\"a\",\"b\"]");
    expect_text(sh_ok(TEMPORAL "activity count -q 'ExecutionStatus = \"Running\"' | tr -dc 0-9"),
                "0");
    expect_lacks(field(worker_runs("a"), ""), "\"running\"");
    expect_lacks(field(worker_runs("b"), ""), "\"running\"");
}
