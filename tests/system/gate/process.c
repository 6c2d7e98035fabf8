/* The gate as a process: when it runs, and what it may do. */
#include "tests/system/gate/world.h"

#define GRANT "--network site.test:7001"
#define CONNECTED "peer = dial(7001); ask(peer, b'ping\\n'); pause()"

GATE_SUITE(gate_process);
GATE_SUITE(root_gate_process);

Test(gate_process, it_starts_only_when_the_job_looks_beyond_its_own_loopback)
{
    const char *look = "echo ${gate:+started}";
    expect_text(while_paused(GRANT,
                             "own = socket.create_server(('', 7001)); dial(7001, 'localhost')\n"
                             "pause()",
                             look)
                    .out,
                "\n");
    expect_text(while_paused(GRANT, CONNECTED, look).out, "started\n");
}

Test(gate_process, it_is_not_root_and_has_a_filter_and_no_capability)
{
    const char *status = while_paused(GRANT, CONNECTED, "cat /proc/$gate/status").out;
    expect_has(status, "Name:\tskep-gate\n");
    expect_lacks(status, "Uid:\t0\t");
    expect_lacks(status, "Gid:\t0\t");
    expect_has(status, "CapPrm:\t0000000000000000\n");
    expect_has(status, "NoNewPrivs:\t1\n");
    expect_has(status, "Seccomp:\t2\n");
}

/* Only root may read the environment of a process that is not dumpable. */
Test(root_gate_process, it_has_no_environment)
{
    expect_text(while_paused(GRANT, CONNECTED,
                             "grep -c SCRATCH= /proc/$skep/environ; wc -c < /proc/$gate/environ")
                    .out,
                "1\n0\n");
}

Test(gate_process, it_dies_with_skep)
{
    struct ran ran = while_paused(GRANT, CONNECTED,
                                  "running() { ps -o stat= -p $gate | grep -qv Z; }\n"
                                  "running && echo alive; kill -KILL $skep\n"
                                  "while running; do sleep 0.01; done; echo dead");
    expect_text(ran.out, "alive\ndead\n");
}

Test(gate_process, its_death_ends_the_job_as_a_failure_of_the_sandbox)
{
    struct ran ran = while_paused(GRANT, CONNECTED, "kill -KILL $gate; wait $skep; exit");
    expect_status(ran, 125);
    expect_has(ran.err, "the gate failed with status 137");
}
