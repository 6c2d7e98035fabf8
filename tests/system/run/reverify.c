/* Re-verification: which commands run, on what, and what their outcome does to the run. */
#include <stdlib.h>

#include "tests/system/run/fixture.h"

RUN_SUITE(run_reverify);

static struct ended run_recording(const char *options, const char *commands)
{
    return run_python(options,
                      scratch_text("change(); emit('verify.result', {'commands': %s})", commands));
}

Test(run_reverify, prefers_the_option_then_the_project_then_the_worker)
{
    struct ended run = run_recording("", "['echo one', 'echo two']");
    expect_text(evidence("verify.log"), "one\ntwo");
    expect_field(run, "reverify.pinned", "false");
    expect_has(sh_ok("skep review $ID"), "the worker's own choice");
    expect_has(sh_ok("skep review $ID --approve"), "no pin has confirmed");

    sh_ok("skep project setup repo --verify-command 'echo project'");
    expect_field(run_recording("", "['echo worker']"), "reverify.pinned", "true");
    expect_text(evidence("verify.log"), "project");
    expect_has(sh_ok("skep review $ID"), "passed, confirmed (the pin)");

    run_recording("--verify 'echo option'", "['echo worker']");
    expect_text(evidence("verify.log"), "option");
}

Test(run_reverify, is_unavailable_with_nothing_to_run)
{
    struct ended run = run_python("", "change()");
    expect_completed(run);
    expect_field(run, "reverify.outcome", "unavailable");
    expect_field(run, "reverify.confirmed", "false");
}

Test(run_reverify, stops_at_the_first_of_the_workers_commands_to_fail)
{
    expect_end(run_recording("", "['exit 4', 'echo later']"), 3, "reverify_failed", "status 4");
    expect_text(evidence("verify.log"), "");
}

Test(run_reverify, sees_the_captured_tree_and_nothing_else_of_the_workers)
{
    strings_each (mode, &modes) {
        expect_completed(run_commands(
            scratch_text("%s --verify 'cat a.txt; ls -A . ~ /tmp | grep -v :; git log --oneline | "
                         "wc -l; touch by-the-pin'",
                         mode),
            "echo new > a.txt; rm -r dir; git commit -qam x; touch cheat.log ~/cheat /tmp/cheat"));
        const char *seen = evidence("verify.log");
        expect_has(seen, "new\n.git\n.gitignore\na.txt\nb.txt\n\n");
        expect_has(seen, "\n1");
        expect_lacks(seen, "cheat");
        expect_lacks(evidence("change.patch"), "by-the-pin");
    }
}

Test(run_reverify, has_the_projects_variables_and_the_runs_paths)
{
    setenv("OF_PROJECT", "p", 1);
    setenv("OF_RUN", "r", 1);
    put("data/file", "granted");
    sh_ok("skep project setup repo --env-allow OF_PROJECT");
    run_commands("--env-allow OF_RUN --ro data "
                 "--verify 'echo $OF_PROJECT-$OF_RUN; cat '$SCRATCH/data/file",
                 "echo $OF_PROJECT-$OF_RUN | tee a.txt");
    expect_text(evidence("output.log"), "p-r");
    expect_text(evidence("verify.log"), "p-\ngranted");
}

Test(run_reverify, a_failure_fails_the_run_and_lands_only_by_force)
{
    struct ended run = run_python("--verify 'echo broken; false'", "change()");
    expect_end(run, 3, "reverify_failed", "broken");
    expect_field(run, "verification.outcome", "passed");
    expect_field(run, "reverify.outcome", "failed");
    expect_field(run, "reverify.confirmed", "false");

    struct ran refused = sh("skep review $ID --approve");
    expect_status(refused, 3);
    expect_has(refused.err, "--approve --force");
    expect_text(sh_ok("git -C repo branch --list 'skep/*'"), "");

    sh_ok("skep review $ID --approve --force --actor Grace");
    expect_text(field(parsed(sh_ok("skep review $ID --json")), "approval.forced"), "true");
    expect_has(sh_ok("git -C repo log -1 skep/$ID"), "Skep-Forced-By: Grace");
}

Test(run_reverify, a_pin_that_cannot_run_fails_the_run)
{
    struct ended run = run_python("--verify no-such-tool", "change()");
    expect_end(run, 3, "pin_unavailable", "no-such-tool");
    expect_field(run, "reverify.outcome", "unavailable");
}

Test(run_reverify, confirms_nothing_that_the_worker_did_not_claim)
{
    struct ended run =
        run_python("--verify true",
                   "change(); result['verification']['outcome'] = 'failed'; finish('failed')");
    expect_status(run.ran, 3);
    expect_field(run, "reverify.outcome", "passed");
    expect_field(run, "reverify.confirmed", "false");
}

Test(run_reverify, has_a_time_limit_of_its_own)
{
    struct ended run = run_python("--verify 'sleep 99' --verify-timeout 0.2", "change()");
    expect_end(run, 3, "reverify_failed", "time limit");
    expect_field(run, "denials.0.hint", "--verify-timeout SECONDS");
}

Test(run_reverify, a_pin_that_lists_files_through_git_meets_the_change)
{
    strings_each (mode, &modes) {
        const char *options = scratch_text("%s --verify '! git grep FORBIDDEN'", mode);
        expect_end(run_commands(options, "echo FORBIDDEN >new.txt"), 3, "reverify_failed",
                   "new.txt");
        options = scratch_text("%s --verify 'git ls-files -z | xargs -0 cat && git diff --quiet && "
                               "git diff --cached | grep -q fresh'",
                               mode);
        expect_completed(run_commands(options, "rm a.txt; echo fresh >new.txt"));
    }
}

Test(run_reverify, a_new_file_at_a_hidden_path_cannot_land_unverified)
{
    strings_each (mode, &modes) {
        const char *options =
            scratch_text("%s --hide local.mk --verify 'test ! -e local.mk'", mode);
        expect_end(run_commands(options, "touch local.mk"), 3, "capture_failed", "--hide");
    }
}
