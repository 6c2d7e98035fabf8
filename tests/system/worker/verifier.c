#include "tests/system/worker/drive.h"

DRIVE_SUITE(worker_verifier);

static struct driven pin(const char *command)
{
    return drive_worker(
        (struct drive){.caste = "verifier", .pin = command, .instructions = "touch obeyed"});
}

Test(worker_verifier, runs_the_pin_once_and_nothing_else)
{
    struct driven driven = pin("echo ran >> count; echo out; echo err >&2");
    expect_ending(driven, "completed", "passed");
    expect_text(driven.ran.out, "out\n");
    expect_text(driven.ran.err, "err\n");
    expect_text(sh_ok("cat count; git status -s"), "ran\n?? count");
}

Test(worker_verifier, fails_with_the_status_and_last_line)
{
    struct driven driven = pin("seq 3; exit 4");
    expect_ending(driven, "failed", "status 4: 3");
    expect_text(field(driven.result, "verification.outcome"), "failed");
}

Test(worker_verifier, calls_a_pin_that_cannot_run_unavailable)
{
    expect_text(field(pin("no-such-program").result, "verification.outcome"), "unavailable");
    expect_text(field(pin("./a.txt").result, "verification.outcome"), "unavailable");
}

Test(worker_verifier, says_how_to_set_a_missing_pin)
{
    expect_ending(pin(NULL), "rejected", "skep project setup REPO --verify-command 'make test'");
    expect_ending(pin(" "), "rejected", "no command");
}
