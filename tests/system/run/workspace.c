/* What a job's workspace holds of the user's checkout. */
#include "tests/system/run/fixture.h"

RUN_SUITE(run_workspace);

Test(run_workspace, a_hidden_file_is_absent_and_is_no_deletion)
{
    strings_each (mode, &modes) {
        struct ended run = run_commands(
            scratch_text("%s --hide repo/b.txt --hide dir/c.txt --verify 'test ! -e b.txt'", mode),
            "ls . dir | xargs; git status --short; rm -r dir");
        expect_completed(run);
        expect_text(evidence("output.log"), ".: a.txt dir dir: d.txt");
        expect_field(run, "changed_files", "[\"dir/d.txt\"]");
    }
}

Test(run_workspace, a_hidden_path_cannot_be_replaced)
{
    strings_each (mode, &modes)
        expect_end(run_commands(scratch_text("%s --hide repo/dir", mode), "mkdir dir; touch dir/x"),
                   3, "capture_failed", "--hide");
}

Test(run_workspace, hiding_does_not_carry_over_to_the_next_run)
{
    expect_completed(run_commands("--hide b.txt", "test ! -e b.txt; touch new"));
    expect_completed(run_commands("", "test -e b.txt; touch new"));
}

Test(run_workspace, an_ignored_file_is_absent_and_needs_no_note)
{
    put("repo/.env", "KEY=1");
    struct ended run = run_commands("", "test ! -e .env; touch new");
    expect_completed(run);
    expect_field(run, "notes", "[]");
}

Test(run_workspace, uncommitted_changes_are_left_out_with_a_note)
{
    put("repo/a.txt", "uncommitted\n");
    struct ended run = run_commands("", "cat a.txt");
    expect_text(evidence("output.log"), "alpha");
    expect_has(run.ran.err, "the checkout has uncommitted changes");
    expect_has(field(run.record, "notes"), "uncommitted changes");
}

Test(run_workspace, ref_chooses_the_base)
{
    commit_in_repo("git tag -am first v1; echo second > b.txt");
    const char *first = sh_ok("git -C repo rev-parse HEAD~");
    expect_field(run_commands("--ref v1", "cat b.txt; touch new"), "base", first);
    expect_text(evidence("output.log"), "bravo");
    expect_text(sh_ok("skep review $ID --approve >&2 && git -C repo rev-parse skep/$ID~"), first);
    expect_refusal("skep run repo x --ref nowhere", "nowhere names no commit");
}

Test(run_workspace, the_jobs_repository_has_none_of_the_users_settings)
{
    sh_ok("git -C repo remote add origin file:///private-remote");
    put("repo/.git/hooks/pre-commit", "#!/bin/sh\nexit 1\n");
    expect_completed(
        run_commands("", "git config --list; touch new; git add new; git commit -m x"));
    expect_lacks(evidence("output.log"), "private-remote");
    expect_lacks(evidence("output.log"), "Ada");
}

Test(run_workspace, the_users_umask_does_not_reach_the_job)
{
    sh_ok("umask 077; skep run repo --caste script "
          "'import os; assert os.stat(\"a.txt\").st_mode == 0o100644'");
}

/* An overlay cannot be the upper layer of another. An ordinary user needs a user namespace to
 * mount one; root must not have it, as its jobs run under a further uid. */
Test(run_workspace, falls_back_to_a_plain_directory_where_an_overlay_is_refused)
{
    put("on-overlay", "#!/bin/sh -e\nmkdir layers merged; mount -t tmpfs none layers\n"
                      "mkdir layers/l layers/u layers/w\n"
                      "mount -t overlay none merged "
                      "-o userxattr,lowerdir=layers/l,upperdir=layers/u,workdir=layers/w\n"
                      "skep --home merged/state run repo 'change()' --json "
                      "--worker-cmd tools/worker.py --verify 'grep changed a.txt'\n");
    const cJSON *record =
        parsed(sh_ok("unshare --mount $(test $(id -u) = 0 || echo --map-root-user) ./on-overlay"));
    expect_text(field(record, "execution_mode"), "workspace");
    expect_has(field(record, "notes"), "plain copy");
    expect_text(field(record, "changed_files"), "[\"a.txt\"]");
    expect_text(field(record, "reverify.confirmed"), "true");
}
