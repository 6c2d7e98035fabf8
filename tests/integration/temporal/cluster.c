#include "tests/integration/temporal/cluster.h"

#include <stdlib.h>
#include <string.h>

void temporal_start(void)
{
    server_start("temporal", TEMPORAL "server start-dev --headless --ip 127.0.0.1 --http-port 7243 "
                                      "--db-filename temporal.db");
    server_await("temporal", 7233);
    wait_until(TEMPORAL "activity list");
}

void cluster_enter(void)
{
    phase_enter();
    setenv("TEMPORAL_ADDRESS", "127.0.0.1:7233", 1);
    temporal_start();
}

void worker_start(const char *name, const char *options)
{
    sh_ok("skep --home state-%s project setup $REMOTE; rm -f %s.log", name, name);
    server_start(name, "skep --home state-%s temporal-worker --task-queue skep --identity %s %s",
                 name, name, options);
    wait_until(scratch_text("grep -s serving %s.log || test -e %s.status", name, name));
    expect_has(sh_ok("cat %s.log", name), "serving");
}

const cJSON *worker_runs(const char *name)
{
    return parsed(sh_ok("skep --home state-%s status --json --limit 0", name));
}

void job_start(const char *type, const char *members, const char *options)
{
    sh_ok("tr \"'\" '\"' <<END > argument\n{%s}\nEND\n" TEMPORAL
          "activity start -a job -t skep --type %s --input-file argument %s %s",
          members, type, strstr(options, "start-to-close") ? "" : "--start-to-close-timeout 150s",
          options);
}

const cJSON *job_await(void)
{
    /* A job that failed has a result too. A server under load may say only that it is busy. */
    struct ran ran =
        sh("for try in $(seq 20); do\n"
           "  " TEMPORAL "activity result -a job -o json | grep . && break; sleep 0.1\n"
           "done");
    cr_assert_str_not_empty(ran.out, "no result: %s", ran.err);
    return parsed(ran.out);
}

const cJSON *job_do(const char *type, const char *members)
{
    job_start(type, members, "--retry-maximum-attempts 1");
    return job_await();
}

const cJSON *job_describe(void)
{
    return parsed(sh_ok(TEMPORAL "activity describe -a job -o json"));
}
