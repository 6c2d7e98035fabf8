/* --shell-allow and --minimal, with the local worker. */
#include "tests/system/approvals/scene.h"

APPROVALS_SUITE(approvals_commands);

static struct ended run_plan(const char *options, const char *plan)
{
    put("plan", json(plan));
    return run_json("repo - %s < plan", options);
}

Test(approvals_commands, all_that_are_not_allowed_wait_in_one_batch)
{
    struct ended run =
        run_plan("--shell-allow 'touch one'", "[{'op': 'run', 'command': 'touch one two'},"
                                              " {'op': 'run', 'command': 'touch one; touch three'},"
                                              " {'op': 'run', 'command': 'touch onerous'}]");
    expect_pending(run, "worker_asked", "[]",
                   "[['/bin/sh','-c','touch one; touch three'],['touch','onerous']]");
    expect_field(run, "changed_files", "[]");
    run = decide("--approve");
    expect_completed(run);
    expect_field(run, "changed_files", json("['one','onerous','three','two']"));
}

Test(approvals_commands, minimal_allows_none_and_the_default_allows_all)
{
    const char *plan = "[{'op': 'run', 'command': 'touch one'}]";
    expect_pending(run_plan("--minimal", plan), "worker_asked", "[]", "[['touch','one']]");
    expect_completed(run_plan("", plan));
}

Test(approvals_commands, a_resumed_plan_goes_on_from_the_step_that_failed)
{
    expect_pending(run_plan("--shell-allow curl",
                            "[{'op': 'run', 'command': 'echo once >> a.txt'},"
                            " {'op': 'run', 'command': 'curl -so page site.test'}]"),
                   "worker_asked", "[]", "[['/bin/sh','-c','echo once >> a.txt']]");
    expect_pending(decide("--approve"), "network_denied", "['site.test']", "[]");
    expect_completed(decide("--approve"));
    expect_text(sh_ok("skep review $ID --approve >&2; git -C repo show $TREE:a.txt $TREE:page"),
                "alpha\nonce\n" PAGE);
}

Test(approvals_commands, a_limit_that_cannot_be_kept_is_refused)
{
    expect_refusal("skep run repo x --shell-allow 'make; curl'", "has an operator");
    expect_refusal("skep run repo pass --caste script --shell-allow make", "refuses --shell-allow");
    expect_refusal("SKEP_SHELL_WORKER_CMD=true skep run repo x --worker shell --shell-allow make",
                   "the shell worker cannot limit");
}
