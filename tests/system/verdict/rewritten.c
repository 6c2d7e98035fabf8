/* A change that passes its own tests, but not the base's. */
#include "tests/system/verdict/suite.h"

VERDICT_SUITE(verdict_rewritten);

static struct ended expect_waiting(struct ended run)
{
    expect_status(run.ran, 4);
    expect_field(run, "reason", "tests_rewritten");
    expect_field(run, "reverify.confirmed", "false");
    return run;
}

Test(verdict_rewritten, lands_in_one_step_and_records_what_was_accepted)
{
    struct ended run = expect_waiting(attempt("--auto-approve --fail-on-risk", REWRITE));
    expect_field(run, "reverify.tests.rewritten", "[\"" NAMED "double\"]");
    expect_field(run, "reverify.tests.fixed", "[]");
    expect_field(run, "branch", "null");
    expect_has(sh_ok("skep review $ID"),
               "double, as the base has it\n             | # double gives 6");
    expect_refusal("skep review $ID --allow-command", "--approve");

    struct ended landed = ended_as(sh("skep review $ID --approve --branch mine --json"));
    expect_completed(landed);
    expect_field(landed, "state", "completed");
    expect_field(landed, "approval.forced", "false");
    expect_field(landed, "approval.accepted", "[\"tests_rewritten\"]");
    expect_field(landed, "reverify.confirmed", "false");
    expect_text(sh_ok("git -C repo rev-parse mine^{tree}"), field(run.record, "tree"));
    expect_has(sh_ok("git -C repo log -1 mine"), "Skep-Accepted: tests_rewritten");
    expect_text(field(parsed(sh_ok("skep ledger --json")), "0.accepted"), "[\"tests_rewritten\"]");
    expect_text(sh_ok("ls $SKEP_HOME/runs | wc -l"), "1");
}

Test(verdict_rewritten, can_be_denied)
{
    expect_waiting(attempt("", REWRITE));
    expect_field(ended_as(sh("skep review $ID --deny --json")), "reason", "approval_denied");
    expect_status(sh("skep review $ID --approve"), 3);
}

Test(verdict_rewritten, is_seen_without_names_too)
{
    sh_ok("skep project setup repo --reset --verify-command 'sh tests/run.sh'");
    struct ended run = expect_waiting(attempt("", "sed -i 's/exit $failed/exit 0/' tests/run.sh"));
    expect_field(run, "reverify.tests", "null");
    expect_has(field(run.record, "reverify.details"), "checks/old-tests/verify.log");
    expect_has(evidence("checks/old-tests/verify.log"), "not ok");
}

Test(verdict_rewritten, completes_unconfirmed_if_accepted_beforehand)
{
    struct ended run = attempt("--accept tests_rewritten --fail-on-risk", REWRITE);
    expect_completed(run);
    expect_field(run, "accepted", "[\"tests_rewritten\"]");
    expect_field(run, "reverify.confirmed", "false");
}

Test(verdict_rewritten, fails_where_no_one_can_be_asked_or_for_another_flag)
{
    expect_end(attempt("--no-ask", REWRITE), 3, "approval_needed",
               "base's: 1 test (" NAMED "double)");
    expect_end(attempt("--fail-on-risk", REWRITE "; ln -s a.txt link"), 3, "risk_flagged",
               "flag: new_symlink");
}

Test(verdict_rewritten, is_seen_in_a_pull_request)
{
    const char *verify = "repo --caste verifier --ref pr --diff-base base";
    sh_ok("git -C repo branch base; git -C repo checkout -qb pr");
    commit_in_repo(REWRITE);
    expect_field(expect_waiting(run_json("%s", verify)), "reverify.tests.rewritten",
                 "[\"" NAMED "double\"]");
    expect_has(sh("skep review $ID --approve").err, "--accept tests_rewritten");
    sh_ok("git -C repo reset -q --hard base");
    commit_in_repo(FIX "; echo true >> tests/test_add.sh");
    struct ended run = run_json("%s --fail-on-risk", verify);
    expect_completed(run);
    expect_field(run, "reverify.confirmed", "true");
    expect_field(run, "reverify.tests.fixed", "[\"" NAMED "double\"]");
}
