/* What holds for every caste: invocation, rejection, heartbeats and bounded records. */
#include <string.h>
#include <unistd.h>

#include "tests/system/worker/drive.h"

DRIVE_SUITE(worker_contract);

static struct driven pin(const char *command)
{
    return drive_worker((struct drive){.caste = "verifier", .pin = command});
}

Test(worker_contract, exits_2_on_a_bad_invocation)
{
    struct ran ran = sh("$BUILD/libexec/skep/skep-worker --headless");
    expect_status(ran, 2);
    expect_has(ran.err, "usage: skep-worker");
}

Test(worker_contract, exits_2_on_a_task_that_it_cannot_answer)
{
    const char *tasks[] = {"", "{", "[]", "{\"task_id\": \"../x\", \"trace_id\": \"y\"}"};
    for (size_t i = 0; i < LENGTH(tasks); i++) {
        put("../task", tasks[i]);
        struct ran ran = sh(DRIVE_COMMAND);
        expect_status(ran, 2);
        expect_has(ran.err, "../task");
    }
}

Test(worker_contract, rejects_another_contract_version_naming_both)
{
    struct driven driven = drive_worker((struct drive){.version = "0.9.0"});
    expect_ending(driven, "rejected", "0.9.0");
    expect_has(driven.summary, "0.3.5");
    expect_text(field(driven_events(&driven, "task.rejected"), "0.supported_range"), ">=0.1,<0.4");
}

Test(worker_contract, rejects_what_is_unknown_or_not_built)
{
    expect_ending(drive_worker((struct drive){.caste = "wizard"}), "rejected", "wizard");
    expect_ending(drive_worker((struct drive){.caste = "researcher"}), "rejected", "not built");
    expect_ending(drive_worker((struct drive){.worker = "nobody"}), "rejected", "does not exist");
    expect_ending(drive_worker((struct drive){.caste = "script", .worker = "shell"}), "rejected",
                  "no workers");
}

Test(worker_contract, beats_while_blocked_on_its_output)
{
    drive_write_task(&(struct drive){.caste = "verifier", .pin = "head -c 1000000 /dev/zero"});
    struct driven driven = drive_collect(sh(DRIVE_COMMAND " | { sleep 7; wc -c; }"));
    expect_text(driven.ran.out, "1000000\n");
    expect_text(field(driven_events(&driven, "heartbeat"), "0.phase"), "verify");
}

Test(worker_contract, finishes_when_nobody_reads_its_output)
{
    drive_write_task(&(struct drive){.caste = "verifier", .pin = "seq 200000"});
    expect_ending(drive_collect(sh(DRIVE_COMMAND " | true")), "completed", "passed");
}

Test(worker_contract, streams_output_before_the_command_ends)
{
    drive_write_task(&(struct drive){
        .caste = "verifier", .pin = "echo ready; until [ -e ../seen ]; do sleep 0.01; done"});
    struct ran ran = sh(DRIVE_COMMAND " | { read line; echo $line | tee ../seen; }");
    expect_text(drive_collect(ran).ran.out, "ready\n");
}

Test(worker_contract, keeps_only_the_tail_of_long_binary_output)
{
    struct driven driven = pin("head -c 9000000 /dev/zero >&2; seq 100000; printf '\\377end'");
    const cJSON *results = driven_events(&driven, "command.result");
    expect_has(field(results, "0.stdout_tail"), "100000\n\uFFFDend");
    cr_assert_lt(strlen(field(results, "0.stdout_tail")), 4200);
}

Test(worker_contract, cuts_a_long_command_except_for_replay)
{
    const char *command = scratch_text("true %0*d", 100000, 1);
    struct driven driven = pin(command);
    cr_assert_lt(strlen(field(driven_events(&driven, "command.start"), "0.command")), 2000);
    expect_text(field(driven_events(&driven, "verify.result"), "0.commands.0"), command);
}

Test(worker_contract, does_not_wait_for_a_background_process)
{
    /* The loop ends by SIGPIPE once the worker has gone. */
    expect_ending(pin("while echo tick; do :; done & exit 0"), "completed", "passed");
}

Test(worker_contract, outlives_a_command_that_signals_its_own_group)
{
    expect_ending(pin("kill 0"), "failed", "status 143");
}

Test(worker_contract, puts_back_an_event_log_that_was_removed)
{
    expect_ending(pin("git clean -fdxq"), "completed", "passed");
    expect_ending(pin("git stash -aq"), "completed", "passed");
    expect_ending(pin("rm -r .events && ln -s ../home .events"), "completed", "passed");
    expect_text(sh_ok("ls ../home"), "");
}

Test(worker_contract, cannot_be_inspected_by_the_code_that_it_runs)
{
    /* With its capabilities, which no job has, root may inspect any process. */
    const char *powerless = geteuid() == 0 ? "setpriv --bounding-set=-all --inh-caps=-all" : "";
    drive_write_task(&(struct drive){.caste = "verifier", .pin = "cat /proc/$PPID/environ"});
    expect_ending(drive_collect(sh("%s " DRIVE_COMMAND, powerless)), "failed", "Permission denied");
}
