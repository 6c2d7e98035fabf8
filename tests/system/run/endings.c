/* Each way that a worker can end, with its state, exit status and terminal event. */
#include "tests/system/run/fixture.h"

RUN_SUITE(run_endings);

static const cJSON *expect_synthesized(const char *status, const char *reason)
{
    const cJSON *last = parsed(sh_ok("tail -n 1 $EVIDENCE/events.ndjson"));
    expect_text(field(last, "type"), "task.terminal");
    expect_text(field(last, "seq"), sh_ok("wc -l < $EVIDENCE/events.ndjson"));
    expect_text(field(last, "payload.synthesized"), "true");
    expect_text(field(last, "payload.status"), status);
    expect_text(field(last, "payload.reason"), reason);
    return last;
}

Test(run_endings, the_result_decides_and_not_the_exit_status)
{
    expect_completed(run_python("", "change(); terminal(); write_result(); sys.exit(9)"));
    struct ended run = run_python("", "change(); result['summary'] = 'gave up'; finish('failed')");
    expect_end(run, 3, "worker_reported", "gave up");
    expect_has(evidence("change.patch"), "+changed");
}

Test(run_endings, a_request_for_approval_exits_4_and_cannot_land)
{
    struct ended run =
        run_python("", "emit('approval.requested', {'action': 'shell.run', 'reason': 'rm'})\n"
                       "change(); finish('pending_approval')");
    expect_status(run.ran, 4);
    expect_field(run, "state", "pending_approval");
    expect_has(run.ran.err, "asks approval for shell.run: rm");
    expect_status(sh("skep review $ID --approve --force"), 4);
    expect_text(sh_ok("git -C repo branch --list 'skep/*'"), "");
}

Test(run_endings, a_rejection_exits_5_with_or_without_a_result)
{
    expect_end(run_python("", "finish('rejected')"), 5, "worker_reported", "all done");
    struct ended run = run_python(
        "", "emit('task.rejected', {'reason': 'too new', 'supported_range': '<0.2'}); sys.exit(5)");
    expect_end(run, 5, "worker_rejected", "too new (it supports contract <0.2");
    expect_field(run, "state", "rejected");
}

Test(run_endings, an_exit_without_a_terminal_event_is_a_crash)
{
    struct ended run = run_python("", "change(); write_result(); print('oops'); os._exit(9)");
    expect_end(run, 7, "process_exit_without_terminal", "status 9");
    expect_has(field(run.record, "summary"), "oops");
    const cJSON *last = expect_synthesized("worker_crashed", "process_exit_without_terminal");
    expect_text(field(last, "payload.exit_code"), "9");
    expect_has(evidence("change.patch"), "+changed");
}

Test(run_endings, death_by_signal_is_a_crash)
{
    expect_end(run_python("", "os.kill(os.getpid(), 9)"), 7, "process_exit_without_terminal",
               "status 137");
}

Test(run_endings, a_program_that_knows_no_contract_is_a_crash)
{
    expect_status(run_json("repo work --worker-cmd true").ran, 7);
    expect_synthesized("worker_crashed", "process_exit_without_terminal");
}

Test(run_endings, the_wall_clock_ends_every_process_and_keeps_the_patch)
{
    struct ended run = run_python(GATE " --budget-wall-clock 3",
                                  "import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN)\n"
                                  "change(); linger(); wait()");
    expect_end(run, 6, "wall_clock_exceeded", "--budget-wall-clock");
    expect_has(run.ran.err, "at the gate");
    sh_ok("flock -n gate/lock true");
    expect_synthesized("worker_timeout", "wall_clock_exceeded");
    expect_field(run, "denials.0.kind", "limit");
    expect_has(evidence("change.patch"), "+changed");
}

Test(run_endings, a_finished_worker_leaves_no_process)
{
    expect_completed(run_python(GATE, "change(); linger()"));
    sh_ok("flock -n gate/lock true");
}

/* One test, so that the suite waits only once. The beating worker starts first. */
Test(run_endings, thirty_seconds_without_a_new_event_end_a_worker)
{
    run_start("", "import threading\n"
                  "def beat():\n"
                  "    while not os.path.exists(os.environ['GATE'] + '/open'):\n"
                  "        emit('heartbeat', {'phase': 'work'}); time.sleep(0.5)\n"
                  "beating = threading.Timer(0.5, beat); beating.start()\n"
                  "wait(); beating.join(); change()");
    const char *beating = sh_ok("echo $ID");
    struct ended run = run_python("", "again = line('heartbeat')\n"
                                      "while True: print('busy'); append(again); time.sleep(1)");
    put("gate/open", "");
    expect_end(run, 6, "heartbeat_lost", "no event for 30 s");
    expect_field(run, "state", "worker_timeout");
    expect_synthesized("worker_timeout", "heartbeat_lost");
    wait_until("test -e status");
    expect_text(field(parsed(sh_ok("skep review %s --json", beating)), "state"), "completed");
}
