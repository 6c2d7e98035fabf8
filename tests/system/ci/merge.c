/* A verifier with --diff-base runs on the merge that git would make.
 * SKEP_TEST_SEEDS=N tries N random merges, in place of the usual few. */
#include <stdlib.h>

#include "tests/system/run/fixture.h"

EMBED(merges_script, "tests/system/ci/merges.py");

#define VERIFY "--caste verifier --verify 'sh check.sh' "
#define PULL_REQUEST VERIFY "repo --ref pr --diff-base main"

static long seeds = 40;

static void enter(void)
{
    const char *wanted = getenv("SKEP_TEST_SEEDS");
    if (wanted)
        seeds = strtol(wanted, NULL, 10);
    fixture_enter();
    commit_in_repo("echo true >check.sh; echo 'greet() { echo hi; }' >lib.sh; seq 30 >long.txt");
}

TestSuite(ci_merge, .init = enter, .fini = fixture_leave);

/* Leaves main checked out. */
static void diverge(const char *on_pr, const char *on_main)
{
    commit_in_repo(scratch_text("git checkout -qB pr; %s", on_pr));
    commit_in_repo(scratch_text("git checkout -q main; %s", on_main));
}

static const char *id_of(const char *revision)
{
    return sh_ok("git -C repo rev-parse %s", revision);
}

static const char *tree_by_git(void)
{
    return sh_ok("rm -rf by-git; git clone -q -b main repo by-git; cd by-git\n"
                 "git merge -q origin/pr -m Merge >&2; git rev-parse @^{tree}");
}

static void expect_merged_as_by_git(const char *arguments)
{
    struct ended run = run_json("%s", arguments);
    expect_completed(run);
    expect_field(run, "diff_base.merge_tree", tree_by_git());
}

Test(ci_merge, fails_a_branch_that_calls_what_main_has_renamed)
{
    diverge("echo '. ./lib.sh; greet' >check.sh", "sed -i s/greet/welcome/ lib.sh");
    expect_completed(run_json(VERIFY "repo --ref pr"));
    struct ended run = run_json(PULL_REQUEST);
    expect_status(run.ran, 3);
    expect_has(evidence("output.log"), "greet: not found");
    expect_field(run, "base", id_of("pr"));
    expect_field(run, "diff_base.commit", id_of("main~"));
    expect_field(run, "diff_base.tip", id_of("main"));
    expect_field(run, "changed_files", "[\"check.sh\"]");
}

Test(ci_merge, fails_a_branch_that_was_made_before_a_test_existed)
{
    diverge("sed -i s/hi/bye/ lib.sh", "echo '. ./lib.sh; test $(greet) = hi' >check.sh");
    expect_completed(run_json(VERIFY "repo --ref pr"));
    expect_status(run_json(PULL_REQUEST).ran, 3);
}

Test(ci_merge, the_job_sees_one_merge_commit_and_the_repository_gains_nothing)
{
    diverge("echo 'git log -1 --format=\"%H %P\"; git status --short; git fsck' >check.sh",
            "echo later >b.txt");
    const char *before = sh_ok("find repo/.git -type f | sort"), *merge = NULL;
    strings_each (mode, &modes) {
        struct ended run = run_json(PULL_REQUEST " %s", mode);
        expect_completed(run);
        merge = merge ? merge : field(run.record, "diff_base.merge");
        expect_text(evidence("output.log"),
                    scratch_text("%s %s %s", merge, id_of("main"), id_of("pr")));
    }
    expect_text(sh_ok("ls $SKEP_HOME/cache/snapshots | grep -c %s", merge), "1");
    expect_text(sh_ok("find repo/.git -type f | sort"), before);
    expect_has(sh_ok("skep review $ID"), scratch_text("the merge into main at %.12s", id_of("@")));
}

Test(ci_merge, a_conflict_names_its_files_and_starts_no_job)
{
    diverge("echo one >a.txt; echo one >>b.txt; echo new >new", "echo two >a.txt; rm b.txt");
    sh_ok("skep project setup repo --setup-command true");
    struct ended run = run_json(PULL_REQUEST);
    expect_end(run, 3, "merge_conflict", "conflicts with main in a.txt, b.txt");
    expect_field(run, "conflicts", "[\"a.txt\",\"b.txt\"]");
    expect_field(run, "changed_files", "[\"a.txt\",\"b.txt\",\"new\"]");
    expect_field(run, "diff_base.merge", "null");
    expect_field(run, "reverify.confirmed", "false");
    expect_text(sh_ok("find $EVIDENCE -name '*.log'"), "");
}

Test(ci_merge, needs_no_merge_if_one_side_contains_the_other)
{
    commit_in_repo("git checkout -qb pr; echo one >a.txt");
    expect_field(run_json(PULL_REQUEST), "diff_base.merge", id_of("pr"));
    sh_ok("git -C repo config uploadpack.allowFilter true\n"
          "git clone -qn --filter=tree:0 file://$PWD/repo treeless");
    expect_field(run_json(VERIFY "treeless --diff-base origin/main"), "changed_files",
                 "[\"a.txt\"]");
    commit_in_repo("git checkout -q main; git merge -q pr; echo false >check.sh");
    struct ended run = run_json(PULL_REQUEST);
    expect_status(run.ran, 3);
    expect_field(run, "diff_base.merge", id_of("main"));
}

Test(ci_merge, follows_a_rename_and_asks_about_a_renamed_directory)
{
    diverge("sed -i s/^2$/two/ long.txt; chmod +x long.txt",
            "git mv long.txt dir/moved; sed -i s/^29$/last/ dir/moved");
    expect_merged_as_by_git(PULL_REQUEST);
    diverge("echo new >dir/new", "git mv dir folder");
    expect_field(run_json(PULL_REQUEST), "conflicts", "[\"dir/new\"]");
}

Test(ci_merge, takes_attributes_from_the_target_and_runs_no_driver)
{
    sh_ok("git -C repo config merge.own.driver \"touch $SCRATCH/ran\"");
    commit_in_repo("printf 'a.txt merge=union\\nlong.txt merge=own\\n' >.gitattributes");
    diverge("echo one >>a.txt; sed -i 1d long.txt", "echo two >>a.txt; echo 31 >>long.txt");
    expect_merged_as_by_git(PULL_REQUEST);
    sh_ok("test ! -e ran");
    commit_in_repo("echo 'long.txt binary' >.gitattributes");
    diverge("sed -i 1d long.txt; echo one >>b.txt; echo '* merge=union' >.gitattributes",
            "echo 32 >>long.txt; echo two >>b.txt");
    expect_field(run_json(PULL_REQUEST), "conflicts", "[\"b.txt\",\"long.txt\"]");
}

/* Against either base alone, one of the last two edits would conflict. */
static void cross_histories(void)
{
    diverge("sed -i s/^2$/pr/ long.txt", "sed -i s/^20$/main/ long.txt");
    commit_in_repo("git merge -q pr -m Merge; sed -i s/^pr$/pr-again/ long.txt");
    commit_in_repo("git checkout -q pr; git merge -q main~2 -m Merge;"
                   "sed -i s/^main$/main-again/ long.txt");
    expect_text(sh_ok("git -C repo merge-base --all main pr | wc -l"), "2");
}

Test(ci_merge, merges_several_merge_bases_in_every_kind_of_clone)
{
    commit_in_repo("echo older >>a.txt");
    cross_histories();
    expect_merged_as_by_git(PULL_REQUEST);
    sh_ok("git -C repo config uploadpack.allowFilter true\n"
          "git clone -q --depth 4 --no-single-branch file://$PWD/repo shallow\n"
          "test -s shallow/.git/shallow\n"
          "git clone -qn --filter=blob:none file://$PWD/repo blobless\n"
          "git clone -qn --filter=tree:0 file://$PWD/repo treeless\n"
          "skep project setup file://$PWD/repo");
    static const char *const clones[] = {"shallow", "blobless", "treeless", "file://$PWD/repo"};
    for (size_t i = 0; i < LENGTH(clones); i++)
        expect_merged_as_by_git(
            scratch_text(VERIFY "%s --ref origin/pr --diff-base origin/main", clones[i]));
}

Test(ci_merge, shows_the_submodules_and_lfs_content_of_the_merge_but_nothing_hidden)
{
    sh_ok("git lfs install --skip-repo; git clone -q repo library");
    commit_in_repo("git lfs track '*.bin'; "
                   "git -c protocol.file.allow=always submodule -q add $SCRATCH/library library");
    diverge("echo large >dir/pr.bin; echo 'cat pr.bin ../library/new; test ! -e ../b.txt' "
            ">dir/check.sh",
            "echo hidden >b.txt; cd library; echo newer >new; git add new; git commit -qm New; "
            "cd ..");
    expect_completed(run_json(
        VERIFY "repo/dir --ref pr --diff-base main --hide repo/b.txt --accept tests_rewritten"));
    expect_text(evidence("output.log"), "large\nnewer");
}

Test(ci_merge, the_set_up_is_that_of_the_merged_tree)
{
    commit_in_repo("echo 1 >package.json; echo 'cat installed.log' >check.sh");
    sh_ok("skep project setup repo --setup-command 'cp package.json installed.log'");
    diverge("echo one >a.txt", "echo 2 >package.json");
    expect_field(run_json(PULL_REQUEST), "setup.0.scope", "shared");
    expect_text(evidence("output.log"), "2");
    diverge("echo 3 >package.json", "echo two >b.txt");
    expect_field(run_json(PULL_REQUEST), "setup.0.scope", "private");
    expect_text(evidence("output.log"), "3");
}

Test(ci_merge, a_later_merge_takes_over_the_snapshot_of_an_earlier_one)
{
    commit_in_repo("mkdir many; cd many; seq 100 | xargs touch; cd ..;"
                   "echo 'cat a.txt b.txt; git status --short' >check.sh");
    diverge("echo one >a.txt", "echo two >b.txt");
    const char *first = field(run_json(PULL_REQUEST).record, "diff_base.merge");
    commit_in_repo("echo three >b.txt");
    expect_completed(run_json(PULL_REQUEST));
    expect_text(evidence("output.log"), "one\nthree");
    expect_lacks(sh_ok("ls $SKEP_HOME/cache/snapshots"), first);
}

Test(ci_merge, agrees_with_git_on_random_branches)
{
    put("merges.py", merges_script);
    char *rest;
    long clean = strtol(sh_ok("./merges.py 0 %ld", seeds), &rest, 10);
    cr_assert_gt(clean, 0);
    cr_assert_gt(strtol(rest, NULL, 10), 0);
}
