/* The local worker, under a shell allow-list. */
#include "tests/system/worker/drive.h"

DRIVE_SUITE(worker_approval);

#define PLAN                                                                                       \
    "{'steps': [{'op': 'delete', 'path': 'a.txt'}, {'op': 'run', 'command': 'touch one'},"         \
    "{'op': 'run', 'command': 'touch two; touch three'}, {'op': 'run', 'command': 'ls one'}],"     \
    "'verify': ['ls  one', 'test -e three']}"

Test(worker_approval, asks_once_for_all_that_is_not_allowed_and_does_nothing)
{
    struct driven driven =
        drive_worker((struct drive){.instructions = quoted(PLAN), .shell_allow = "touch"});
    expect_status(driven.ran, 4);
    expect_ending(driven, "pending_approval", "and 2 more");
    const cJSON *requests = driven_events(&driven, "approval.requested");
    cr_assert_eq(json_count(requests), 1);
    expect_text(field(requests, "0.action"), "shell.run");
    expect_text(field(requests, "0.decision.verdict"), "require_approval");
    expect_text(field(requests, "0.commands"),
                quoted("[['/bin/sh','-c','touch two; touch three'],['ls','one'],"
                       "['test','-e','three']]"));
    expect_text(sh_ok("git status -s; ls -d .artifacts || true"), "");
}

Test(worker_approval, runs_the_plan_once_the_rest_is_approved)
{
    struct drive drive = {.instructions = quoted(PLAN), .shell_allow = "touch", .resumed = true};
    drive.approved = "ls one\ntest -e three";
    expect_ending(drive_worker(drive), "pending_approval", "touch three'` is not on");
    drive.approved = "ls one\ntest -e three\n/bin/sh -c 'touch two; touch three'";
    expect_ending(drive_worker(drive), "completed", "changed 4 files");
}

Test(worker_approval, an_empty_list_allows_no_command)
{
    const char *plan = quoted("[{'op': 'run', 'command': 'touch one'}]");
    expect_ending(drive_worker((struct drive){.instructions = plan, .shell_allow = ""}),
                  "pending_approval", "`touch one`");
}

Test(worker_approval, exempts_its_own_git_calls_and_the_pin)
{
    const char *diff = "--- a/src/b.txt\n+++ b/src/b.txt\n@@ -1 +1 @@\n-bee\n+wasp\n";
    expect_ending(drive_worker((struct drive){.instructions = diff, .shell_allow = ""}),
                  "completed", "changed 1 file");
    expect_ending(
        drive_worker((struct drive){.caste = "verifier", .pin = "true", .shell_allow = ""}),
        "completed", "passed");
}

Test(worker_approval, refuses_a_request_too_large_for_one_event)
{
    auto_buffer struct buffer plan = {0};
    for (int i = 0; i < 6; i++)
        buffer_format(&plan, "%c{'op': 'run', 'command': 'echo %0*d'}", i ? ',' : '[', 100000, i);
    buffer_add_byte(&plan, ']');
    expect_ending(
        drive_worker((struct drive){.instructions = quoted(plan.data), .shell_allow = ""}),
        "rejected", "over 512 KiB");
}
