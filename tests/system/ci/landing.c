/* Landing for CI: --branch, --message, --author and --push. */
#include "tests/system/run/fixture.h"

#define APPROVE "skep review $ID --approve "

static void enter(void)
{
    fixture_enter();
    sh_ok("git clone -q --bare repo remote.git && git -C repo remote add origin ../remote.git");
    expect_completed(run_python("--verify true", "change()"));
}

TestSuite(ci_landing, .init = enter, .fini = fixture_leave);

static const char *failure_of(const char *command)
{
    struct ran ran = sh("%s", command);
    expect_status(ran, 3);
    return ran.err;
}

Test(ci_landing, takes_a_branch_message_and_author_and_remembers_them)
{
    const char *log = "git -C repo log -1 --format='%an <%ae> %cn %s' fix";
    sh_ok(APPROVE "--branch fix --message 'Fix it' --author 'Bo B <bo@example.org>'");
    expect_text(sh_ok("%s", log), "Bo B <bo@example.org> Ada Fix it");
    expect_has(sh_ok("git -C repo log -1 fix"), "Skep-Approved-By");
    expect_has(sh_ok(APPROVE), "already approved");
    expect_has(failure_of(APPROVE "--branch other"), "already landed on fix");
    sh_ok("git -C repo branch -D fix && " APPROVE);
    expect_text(sh_ok("%s", log), "Bo B <bo@example.org> Ada Fix it");
}

Test(ci_landing, refuses_bad_options)
{
    expect_refusal(APPROVE "--branch a..b", "name of a branch");
    expect_refusal(APPROVE "--branch=-f", "name of a branch");
    expect_refusal(APPROVE "--branch HEAD", "name of a branch");
    expect_refusal(APPROVE "--branch ''", "name of a branch");
    expect_refusal(APPROVE "--author Bo", "Name <mail>");
    expect_refusal(APPROVE "--author '<bo@example.org>'", "Name <mail>");
    expect_refusal(APPROVE "--message ' '", "empty");
    expect_refusal("skep review $ID --push origin", "goes with --approve");
}

Test(ci_landing, leaves_existing_and_checked_out_branches_alone)
{
    sh_ok("cd repo && git branch old && git worktree add -q --detach ../linked && "
          "git -C ../linked checkout -q --orphan unborn");
    const char *before = sh_ok("git -C repo show-ref");
    expect_has(failure_of(APPROVE "--branch old"), "exists");
    expect_has(failure_of(APPROVE "--branch main"), "checked out");
    expect_has(failure_of(APPROVE "--branch unborn"), "checked out");
    expect_text(sh_ok("git -C repo show-ref"), before);
}

Test(ci_landing, pushes_the_approved_commit_once_and_runs_no_hook)
{
    const char *commit = field(parsed(sh_ok(APPROVE "--branch fix --json")), "approval.commit");
    sh_ok("git -C repo branch -f fix main");
    put("repo/.git/hooks/pre-push", "#!/bin/sh\nexit 1\n");
    expect_has(sh_ok(APPROVE "--push origin"), "pushed");
    const cJSON *record = parsed(sh_ok(APPROVE "--push origin --json"));
    expect_text(sh_ok("git -C remote.git rev-parse fix"), commit);
    expect_text(field(record, "pushes.0.remote"), "origin");
    cr_assert_eq(json_count(json_get(record, "pushes")), 1);
    expect_text(sh_ok("skep ledger | grep -c ' pushed run'"), "1");
}

Test(ci_landing, a_failed_push_keeps_the_approval_and_can_be_retried)
{
    put("remote.git/hooks/pre-receive", "#!/bin/sh\nexit 1\n");
    expect_has(failure_of(APPROVE "--branch fix --push origin"), "is approved, but");
    expect_lacks(sh_ok("skep ledger"), "pushed");
    sh_ok("rm remote.git/hooks/pre-receive && " APPROVE "--branch fix --push origin");
    expect_text(sh_ok("git -C remote.git rev-parse fix"), sh_ok("git -C repo rev-parse fix"));
}

Test(ci_landing, never_pushes_to_a_default_or_existing_branch)
{
    sh_ok("git -C remote.git branch trunk");
    expect_has(failure_of(APPROVE "--branch trunk --push origin"), "another commit");
    sh_ok("git clone -q --bare remote.git other.git && git -C remote.git branch -D trunk && "
          "git -C other.git symbolic-ref HEAD refs/heads/trunk && "
          "git -C repo remote set-url --push origin ../other.git");
    expect_has(failure_of(APPROVE "--push origin"), "is the remote's default branch");
    sh_ok("git -C other.git branch -m trunk gone && "
          "git -C other.git symbolic-ref HEAD refs/heads/trunk");
    expect_has(failure_of(APPROVE "--push origin"), "does not say");
    expect_lacks(sh_ok("git -C other.git branch"), "trunk");
}

Test(ci_landing, shows_no_credentials)
{
    put("tools/git-remote-mock", "#!/bin/sh\necho \"cannot reach $2\" >&2; exit 1\n");
    sh_ok("git -C repo remote add private 'mock://bo:sesame@place/x?token=sesame'");
    const char *complaint = failure_of("PATH=$PWD/tools:$PATH " APPROVE "--push private");
    expect_has(complaint, "cannot reach mock://place/x");
    expect_lacks(complaint, "sesame");
    expect_lacks(failure_of(APPROVE "--push mock://bo:sesame@place/x"), "sesame");
}
