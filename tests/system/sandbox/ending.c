/* How a job ends: by itself, on its timeout, or by a signal to skep. A lock on a file, which every
 * process of the job inherits, shows whether any of them is left. */
#include <signal.h>

#include "tests/system/sandbox/confined.h"

#define LEAVE_DAEMON                                                                               \
    "exec 9>lock; flock 9; "                                                                       \
    "setsid sh -c 'trap \"\" INT TERM HUP; echo $$ >pid; mv pid ready; exec sleep 150' "           \
    ">/dev/null 2>&1 & " AWAIT("ready")

SANDBOX_SUITE(sandbox_ending);

/* Signals the command once it has made the file "ready", and gives its status and output. */
static struct ran interrupt(const char *command, int signal_number)
{
    /* A shell makes its background commands ignore SIGINT. */
    return sh("env --default-signal %s & " AWAIT("ready") "kill -%d $!; wait $!", command,
              signal_number);
}

static void expect_no_survivor(int signal_number)
{
    struct ran ran = interrupt(job("--rw .", LEAVE_DAEMON "exec sleep 150"), signal_number);
    expect_status(ran, 128 + signal_number);
    /* Only a killed skep cannot wait for its job to be gone. */
    sh_ok("flock %s lock true", signal_number == SIGKILL ? "-w 30" : "-n");
}

Test(sandbox_ending, a_daemon_ends_with_the_command)
{
    inside_ok("--rw .", LEAVE_DAEMON "true");
    sh_ok("flock -n lock rm ready");
    sh_ok("(%s); ! flock -n lock true || exit 1; kill -KILL $(cat ready)", LEAVE_DAEMON);
}

Test(sandbox_ending, a_container_is_left_no_process_to_reap)
{
    put("init.py", "import os, subprocess, sys\n"
                   "subprocess.run(sys.argv[1:], check=True)\n"
                   "try:\n    os.wait()\n    print('an orphan')\n"
                   "except ChildProcessError:\n    print('none')\n");
    const char *container =
        "unshare $(test $(id -u) = 0 || echo -c) -pf --mount-proc python3 init.py";
    expect_text(sh_ok("%s sh -c 'sleep 0.2 &'", container), "an orphan");
    expect_text(sh_ok("%s skep exec -- true", container), "none");
}

Test(sandbox_ending, nothing_survives_sigint)
{
    expect_no_survivor(SIGINT);
}

Test(sandbox_ending, nothing_survives_sigterm)
{
    expect_no_survivor(SIGTERM);
}

Test(sandbox_ending, nothing_survives_sighup)
{
    expect_no_survivor(SIGHUP);
}

Test(sandbox_ending, nothing_survives_sigkill)
{
    expect_no_survivor(SIGKILL);
}

Test(sandbox_ending, a_trap_finishes_after_sigint)
{
    const char *script = "trap 'sleep 0.2; echo cleaned; exit 3' INT; : >ready; "
                         "while :; do sleep 0.05; done";
    struct ran ran = interrupt(job("--rw .", script), SIGINT);
    expect_status(ran, 3);
    expect_text(ran.out, "cleaned\n");
}

Test(sandbox_ending, a_user_signal_is_passed_on)
{
    const char *script = "trap 'exit 4' USR1; : >ready; while :; do sleep 0.05; done";
    struct ran ran = interrupt(job("--rw .", script), SIGUSR1);
    expect_status(ran, 4);
}

Test(sandbox_ending, a_timeout_is_124_and_says_so)
{
    struct ran ran = inside("--timeout 0.1", "sleep 150");
    expect_status(ran, 124);
    expect_has(ran.err, "--timeout");
    expect_text(field(last_report(), "timed_out"), "true");
    expect_text(field(last_report(), "exit_code"), "124");
}

Test(sandbox_ending, a_timeout_ends_a_tree_that_ignores_sigterm)
{
    struct ran ran =
        inside("--rw . --timeout 2", "trap '' TERM; " LEAVE_DAEMON "sleep 150; echo survived");
    expect_status(ran, 124);
    expect_text(ran.out, "");
    sh_ok("test -e ready && flock -n lock true");
}

Test(sandbox_ending, a_timeout_that_is_not_reached_changes_nothing)
{
    inside_ok("--timeout 150", "true");
    expect_text(field(last_report(), "timed_out"), "false");
}
