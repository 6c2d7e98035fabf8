/* Checking a pull request: --diff-base, --fail-on-risk and --artifact. */
#include "tests/system/run/fixture.h"

#define VERIFIER "--caste verifier --verify 'sh check.sh' "

/* The branch `pr` rewrites the check, and main has moved on since. */
static void enter(void)
{
    fixture_enter();
    commit_in_repo("echo 'exit 1' >check.sh");
    commit_in_repo("echo more >>a.txt");
    commit_in_repo("git checkout -qb pr; echo 'exit 0' >check.sh");
    commit_in_repo("git checkout -q main; echo later >b.txt");
}

TestSuite(ci_proposal, .init = enter, .fini = fixture_leave);

Test(ci_proposal, flags_a_rewritten_check_and_has_nothing_to_land)
{
    struct ended run = run_json(VERIFIER "repo --ref pr --diff-base main");
    expect_field(run, "reason", "tests_rewritten");
    expect_field(run, "risk_flags.0", "pin_file");
    expect_field(run, "changed_files.0", "check.sh");
    expect_field(run, "lines_added", "1");
    expect_field(run, "tree", "null");
    expect_field(run, "diff_base.commit", sh_ok("git -C repo merge-base main pr"));
    const char *review = sh_ok("skep review $ID");
    expect_has(review, "\n-exit 1\n+exit 0\n");
    expect_lacks(review, "--approve");
    expect_has(sh("skep review $ID --approve --force").err, "nothing to land");
    expect_text(sh_ok("git -C repo branch --list 'skep/*'"), "");
}

Test(ci_proposal, fails_on_risk_only_if_there_is_one)
{
    expect_status(run_json(VERIFIER "repo --ref pr --diff-base main --fail-on-risk").ran, 4);
    struct ended same = run_json(VERIFIER "repo --ref pr --diff-base pr --fail-on-risk");
    expect_completed(same);
    expect_has(field(same.record, "notes"), "changes nothing");
    expect_end(run_commands("--fail-on-risk", "ln -s a.txt link"), 3, "risk_flagged",
               "new_symlink");
}

Test(ci_proposal, a_shallow_clone_serves_once_it_holds_the_merge_base)
{
    sh_ok("git clone -q --depth 1 --no-single-branch file://$PWD/repo shallow");
    expect_refusal("skep run " VERIFIER "shallow --ref origin/pr --diff-base main", "--unshallow");
    sh_ok("git -C shallow fetch -q --depth 2");
    expect_field(run_json(VERIFIER "shallow --ref origin/pr --diff-base main"), "risk_flags.0",
                 "pin_file");
}

Test(ci_proposal, a_partial_clone_fetches_the_old_side)
{
    sh_ok("git -C repo config uploadpack.allowFilter true && "
          "git clone -qn --filter=blob:none file://$PWD/repo partial");
    struct ended run = run_json(VERIFIER "partial --ref origin/pr --diff-base main");
    expect_field(run, "reason", "tests_rewritten");
    expect_field(run, "risk_flags.0", "pin_file");
}

Test(ci_proposal, refuses_what_it_cannot_compare_or_match)
{
    commit_in_repo("git checkout -q --orphan other");
    expect_refusal("skep run " VERIFIER "repo --diff-base main", "no commit in common");
    expect_refusal("skep run " VERIFIER "repo --diff-base absent", "origin/NAME");
    expect_refusal("skep run repo text --diff-base main", "--caste verifier");
    expect_refusal("skep run " VERIFIER "repo --artifact ../report", "for --artifact");
}

Test(ci_proposal, keeps_the_matching_files_of_a_failed_job)
{
    strings_each (mode, &modes) {
        struct ended run = run_json(
            "repo %s --caste verifier --artifact '*.log' --artifact a.txt --verify 'mkdir out; "
            "echo report >out/t.log; ln -s a.txt link.log; cd out; seq 1100 | xargs touch; false'",
            mode);
        expect_status(run.ran, 3);
        expect_text(sh_ok("cd $EVIDENCE/files && find . ! -type d ! -path './.events/*'"),
                    "./out/t.log");
        expect_has(field(run.record, "notes"), "link.log is left out");
        expect_has(field(run.record, "notes"), "--artifact a.txt matches no file");
        expect_lacks(field(run.record, "notes"), "*.log matches");
    }
}
