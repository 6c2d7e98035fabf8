/* A subdirectory as REPO. */
#include <stdlib.h>

#include "tests/system/run/fixture.h"

#define SHELL "--worker shell "

static void enter(void)
{
    fixture_enter();
    setenv("SKEP_SHELL_WORKER_CMD", "sh -c", 1);
    sh_ok("skep project setup repo --verify-command false && "
          "skep project setup repo/dir --verify-command 'test -s c.txt -a -s ../a.txt'");
}

TestSuite(ci_subdirectory, .init = enter, .fini = fixture_leave);

Test(ci_subdirectory, works_verifies_and_lands_with_its_own_pin)
{
    strings_each (mode, &modes) {
        struct ended run =
            run_json("repo/dir 'echo x >> c.txt; echo x >> ../b.txt' " SHELL "%s", mode);
        expect_completed(run);
        expect_field(run, "changed_files", "[\"b.txt\",\"dir/c.txt\"]");
        expect_field(run, "risk_flags", "[]");
        expect_field(run, "reverify.confirmed", "true");
        expect_field(run, "subdirectory", "dir");
    }
    sh_ok("skep review $ID --approve --branch fix");
    expect_text(sh_ok("git -C repo show fix:dir/c.txt"), "charlie\nx");
    expect_has(sh_ok("skep ledger repo"), "repo/dir");
    expect_has(sh_ok("skep ledger repo/dir"), "landed on fix");
    expect_has(sh_ok("mkdir repo/other && skep ledger repo/other"), "No decisions");
    expect_has(sh_ok("skep status"), " dir ");
    expect_has(field(parsed(sh_ok("skep project list --json")), "1.repo"), "/repo/dir");
    sh_ok("cd repo/dir && skep run . --caste verifier");
    expect_status(run_json("repo --caste verifier").ran, 3);
}

Test(ci_subdirectory, scripts_and_plans_start_there_and_external_workers_at_the_top)
{
    struct ended run = run_json("repo/dir 'import os; print(os.listdir())' --caste script");
    expect_completed(run);
    expect_has(sh_ok("cat %s", field(run.record, "artifacts.0.path")), "c.txt");
    put("plan", "{\"steps\": [{\"op\": \"run\", \"command\": \"cd .. && cp -r dir new && rm -r dir "
                "&& mv new dir\"},"
                "{\"op\": \"write\", \"path\": \"e.txt\", \"content\": \"echo\\n\"}]}");
    run = run_json("repo/dir - < plan");
    expect_completed(run);
    expect_field(run, "changed_files", "[\"dir/e.txt\"]");
    put("steps", "sh('echo x >> b.txt')");
    run = run_json("repo/dir - --worker-cmd tools/worker.py < steps");
    expect_field(run, "changed_files", "[\"b.txt\"]");
    expect_text(field(parsed(evidence("task.json")), "working_directory"), "dir");
}

Test(ci_subdirectory, a_diff_applies_from_the_top_or_else_from_there)
{
    sh_ok("cd repo/dir && echo x | tee -a d.txt ../b.txt && git diff > ../../whole && "
          "git diff --relative > ../../relative && git checkout -q ..");
    expect_field(run_json("repo/dir - < whole"), "changed_files", "[\"b.txt\",\"dir/d.txt\"]");
    expect_field(run_json("repo/dir - < relative"), "changed_files", "[\"dir/d.txt\"]");
}

Test(ci_subdirectory, resumes_and_continues_after_the_checkout_has_lost_it)
{
    put("plan", "{\"steps\": [{\"op\": \"run\", \"command\": \"cp c.txt e.txt\"}]}");
    expect_status(run_json("repo/dir - --minimal < plan").ran, 4);
    sh_ok("rm -r repo/dir");
    expect_completed(ended_as(sh("skep review $ID --approve --json")));
    put("plan", "{\"steps\": [{\"op\": \"write\", \"path\": \"f.txt\", \"content\": \"f\"}]}");
    struct ended run = run_json("- --continue $ID < plan");
    expect_field(run, "changed_files", "[\"dir/e.txt\",\"dir/f.txt\"]");
}

Test(ci_subdirectory, keeps_what_the_projects_above_take_away_and_gains_no_grant)
{
    const char *look =
        "repo/dir --caste verifier --verify 'test -s ../b.txt -o -s d.txt -o -n \"$GIVEN\"'";
    expect_completed(run_json("%s", look));
    sh_ok("skep project setup repo --hide b.txt --pids 77 --env-allow GIVEN --strict && "
          "skep project setup repo/dir --hide d.txt");
    setenv("GIVEN", "yes", 1);
    struct ended run = run_json("%s", look);
    expect_status(run.ran, 3);
    expect_has(field(run.record, "limits"), "77");
    expect_field(run_json("repo/dir --caste verifier --verify 'unshare -U true; true'"), "reason",
                 "strict");
    sh_ok("skep project setup repo/dir --pids 88");
    expect_has(field(run_json("repo/dir --caste verifier").record, "limits"), "88");
    expect_refusal("skep run repo/dir --caste verifier --hide $PWD/repo/dir", "is hidden");
}

Test(ci_subdirectory, has_its_own_templates)
{
    sh_ok("skep template add mine --repo repo/dir");
    expect_has(sh_ok("skep template list repo/dir"), "mine");
    expect_lacks(sh_ok("skep template list repo"), "mine");
    expect_refusal("skep run repo x --template mine", "belongs to");
}

/* The pin fails, as a change that is confirmed loses the flag. */
static const char *flags_for(const char *pin, const char *path)
{
    struct ended run = run_json("repo/dir 'echo x > %s' --verify 'false && %s' " SHELL, path, pin);
    expect_status(run.ran, 3);
    return field(run.record, "risk_flags");
}

Test(ci_subdirectory, flags_the_files_that_its_pin_reads)
{
    expect_has(flags_for("make", "Makefile"), "pin_file");
    expect_lacks(flags_for("make", "../Makefile"), "pin_file");
    expect_has(flags_for("npm test", "../.npmrc"), "pin_file");
    expect_has(flags_for("sh ../check", "../check"), "pin_file");
    expect_lacks(flags_for("sh check", "../check"), "pin_file");
}

Test(ci_subdirectory, must_be_a_directory_of_the_commit)
{
    commit_in_repo("ln -s dir link; mkdir empty");
    expect_refusal("skep run repo/empty x", "has no directory empty");
    expect_refusal("skep run repo/link x", "link is a symbolic link");
    expect_refusal("skep run repo/a.txt x", "is a file");
    commit_in_repo("git checkout -qb other; mv dir moved; ln -s moved dir");
    expect_refusal("git -C repo checkout -q main && skep run repo/dir x --ref other",
                   "symbolic link");
    sh_ok("ln -s repo/dir outside && skep run outside --caste verifier");
}

Test(ci_subdirectory, a_change_cannot_move_its_pin_elsewhere)
{
    struct ended run = run_json("repo/dir 'cd .. && mv dir moved && ln -s moved dir' " SHELL);
    expect_end(run, 3, "pin_unavailable", "the change leaves no directory dir");
}

Test(ci_subdirectory, committed_files_are_never_taken_for_a_repository)
{
    sh_ok("git clone -q --bare repo repo/kept.git");
    expect_field(run_json("repo/kept.git --caste verifier --verify true"), "subdirectory", "null");
    commit_in_repo("true");
    expect_field(run_json("repo/kept.git --caste verifier --verify true"), "subdirectory",
                 "kept.git");
}
