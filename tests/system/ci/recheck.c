/* A branch that has moved since a run: what review says of it, and `skep recheck`. */
#include <stdlib.h>

#include "tests/system/run/fixture.h"

#define EDIT "sed -i s/^2$/two/ long.txt; echo new >new.txt"

static void enter(void)
{
    fixture_enter();
    commit_in_repo("seq 30 >long.txt; echo true >check.sh");
    sh_ok("skep project setup repo --verify-command 'sh check.sh'");
}

TestSuite(ci_recheck, .init = enter, .fini = fixture_leave);

/* Gives the id of a run that made EDIT. */
static const char *run_edit(const char *options)
{
    return field(run_commands(options, EDIT).record, "task_id");
}

static struct ended recheck(const char *id, const char *options)
{
    return ended_as(sh("skep recheck %s --json %s", id, options));
}

static const char *id_of(const char *revision)
{
    return sh_ok("git -C repo rev-parse %s", revision);
}

Test(ci_recheck, shows_no_model_as_it_called_none)
{
    setenv("ANTHROPIC_API_KEY", "sk-dummy-0123456789", 1);
    const char *id = run_edit("--broker anthropic");
    expect_has(sh_ok("skep review %s", id), "  model ");
    unsetenv("ANTHROPIC_API_KEY");
    expect_lacks(sh_ok("skep recheck %s", id), "  model ");
}

Test(ci_recheck, lands_the_same_change_on_the_tip_with_no_worker)
{
    struct ended first = run_commands("", EDIT);
    const char *id = field(first.record, "task_id");
    expect_lacks(sh_ok("skep review %s", id), "recheck");
    commit_in_repo("git mv long.txt moved.txt");
    commit_in_repo("echo 31 >>moved.txt");
    const char *stored = sh_ok("skep status --json");
    expect_has(sh_ok("skep review %s", id), "main has moved by 2 commits");
    expect_has(sh_ok("skep review %s --markdown", id), "skep recheck ");
    expect_text(sh_ok("skep status --json"), stored);

    sh_ok("rm tools/worker.py");
    struct ended run = recheck(id, "");
    expect_completed(run);
    expect_field(run, "recheck_of", id);
    expect_field(run, "base", id_of("main"));
    expect_field(run, "changed_files", "[\"moved.txt\",\"new.txt\"]");
    expect_field(run, "reverify.outcome", "passed");
    expect_field(run, "title", field(first.record, "title"));
    expect_field(run, "verification", field(first.record, "verification"));
    expect_text(field(parsed(sh_ok("skep status --json")), "1"), field(parsed(stored), "0"));
    sh_ok("skep review %s --check; rm -r $SKEP_HOME/runs/%s", id, id);
    expect_text(sh_ok("skep review $ID --approve >&2; cd repo; git fsck --strict >&2\n"
                      "git merge -q --ff-only skep/$ID; sed -n '2p;$p' moved.txt; cat new.txt"),
                "two\n31\nnew");
    expect_lacks(sh_ok("skep review $ID"), "has moved");
}

Test(ci_recheck, the_verdict_is_its_own)
{
    const char *passed = run_edit("");
    commit_in_repo("echo '! grep two long.txt' >check.sh");
    expect_end(recheck(passed, ""), 3, "reverify_failed", "check.sh");
    const char *failed = scratch_text("%s", getenv("ID"));
    commit_in_repo("echo 'grep two long.txt' >check.sh");
    expect_completed(recheck(failed, ""));
}

Test(ci_recheck, a_conflict_names_its_files_and_leaves_no_patch)
{
    const char *id = run_edit("");
    commit_in_repo("sed -i s/^2$/deux/ long.txt");
    struct ended run = recheck(id, "");
    expect_end(run, 3, "merge_conflict", "conflicts with main in long.txt");
    expect_field(run, "conflicts", "[\"long.txt\"]");
    expect_field(run, "tree", "null");
    sh_ok("skep review $ID --check");
    expect_refusal("skep recheck $ID", "the run that has it");
    expect_completed(recheck(id, "--onto main~"));
}

Test(ci_recheck, takes_the_projects_pin_unless_the_run_had_its_own)
{
    struct ended first = run_commands("", EDIT);
    const char *usual = field(first.record, "task_id"), *own = run_edit("--verify 'test -s a.txt'");
    sh_ok("skep project setup repo --verify-command 'test -s new.txt'");
    struct ended run = recheck(usual, "");
    expect_field(run, "reverify.commands.0", "test -s new.txt");
    expect_field(run, "tree", field(first.record, "tree"));
    sh_ok("skep project setup repo --verify-command 'test -s b.txt'");
    expect_field(recheck("$ID", ""), "reverify.commands.0", "test -s b.txt");
    expect_field(recheck(own, ""), "reverify.commands.0", "test -s a.txt");
    expect_status(recheck(own, "--verify false").ran, 3);
}

Test(ci_recheck, keeps_the_flags_denials_and_artifacts_that_it_cannot_find_again)
{
    setenv("API_TOKEN", "correct-horse-battery", 1);
    struct ended first =
        run_python("--secret-env API_TOKEN --artifact '*.log'",
                   "reach('other.test'); edit('echo $API_TOKEN >leak; echo kept >out.log; "
                   "ln -s a.txt link')");
    unsetenv("API_TOKEN");
    commit_in_repo("ln -s a.txt link");
    expect_has(field(first.record, "risk_flags"), "new_symlink");
    struct ended run = recheck("$ID", "--fail-on-risk");
    expect_end(run, 3, "risk_flagged", "secret_leak");
    expect_lacks(field(run.record, "risk_flags"), "new_symlink");
    expect_field(run, "denials", field(first.record, "denials"));
    expect_text(evidence("files/out.log"), "kept");
    expect_lacks(sh_ok("skep review $ID"), "correct-horse");
}

Test(ci_recheck, does_not_complete_what_the_worker_left_unfinished)
{
    expect_field(run_python("", "change(); os._exit(9)"), "state", "worker_crashed");
    for (int round = 0; round < 2; round++)
        expect_end(recheck("$ID", ""), 3, "unfinished_change", "did not finish");
    expect_has(sh("skep review $ID --approve").err, "--force");
}

Test(ci_recheck, says_that_the_branch_already_has_a_change)
{
    const char *id = run_edit("");
    sh_ok("skep review %s --approve", id);
    expect_has(field(recheck(id, "").record, "notes"), "already landed");
    sh_ok("git -C repo merge -q skep/%s", id);
    expect_end(recheck(id, ""), 3, "no_change", "main already has the change");
    commit_in_repo("echo newer >new.txt");
    expect_end(recheck(id, ""), 3, "no_change", "main already has the change");
}

Test(ci_recheck, follows_the_branch_of_the_run_and_not_the_checkout)
{
    sh_ok("git -C repo tag v1; git -C repo branch side");
    const char *start = id_of("main"), *on_main = run_edit(""), *on_tag = run_edit("--ref v1"),
               *on_side = run_edit("--ref side");
    sh_ok("git -C repo checkout -q --detach");
    const char *detached = run_edit("");
    commit_in_repo("git checkout -q main; echo later >b.txt");
    commit_in_repo("git checkout -qb other; git branch -qD side; echo other >a.txt");
    struct ended run = recheck(on_main, "");
    expect_field(run, "base", id_of("main"));
    expect_field(run, "base_branch", "refs/heads/main");
    expect_field(recheck(on_tag, ""), "base", start);
    expect_field(recheck(detached, ""), "base", start);
    expect_lacks(sh_ok("skep review %s", detached), "has moved");
    expect_refusal(scratch_text("skep recheck %s", on_side), "side, which is gone");
    expect_field(recheck(on_side, "--onto other"), "base", id_of("other"));
    sh_ok("git -C repo checkout -q main; git -C repo reset -q --hard v1~");
    expect_has(sh_ok("skep review %s", on_main), "has dropped 1 commit");
}

Test(ci_recheck, fetches_a_mirror_and_what_a_partial_clone_lacks)
{
    setenv("SKEP_SHELL_WORKER_CMD", "sh -c", 1);
    sh_ok("git -C repo config uploadpack.allowFilter true; skep project setup file://$PWD/repo\n"
          "git clone -qn --filter=blob:none file://$PWD/repo partial");
    static const char *const clones[] = {"file://$PWD/repo", "partial --ref origin/main"};
    for (size_t i = 0; i < LENGTH(clones); i++) {
        expect_completed(run_json("%s --worker shell --verify true '" EDIT "'", clones[i]));
        commit_in_repo("echo later >>long.txt");
        sh_ok("git -C partial fetch -q");
        struct ended run = recheck("$ID", "");
        expect_completed(run);
        expect_field(run, "base", id_of("main"));
        sh_ok("skep review $ID --approve");
    }
}

Test(ci_recheck, brings_new_lfs_content_along)
{
    sh_ok("git lfs install --skip-repo");
    commit_in_repo("git lfs track '*.bin'; echo 'grep -x large new.bin' >check.sh");
    expect_completed(run_commands("", "echo large >new.bin"));
    commit_in_repo("echo later >b.txt");
    expect_completed(recheck("$ID", ""));
    expect_text(sh_ok("skep review $ID --approve >&2; cd repo; git merge -q skep/$ID; cat new.bin"),
                "large");
}

Test(ci_recheck, waits_again_for_the_network_of_a_set_up)
{
    scratch_go_offline();
    commit_in_repo("echo {} >package.json");
    sh_ok("skep project setup repo --strict --setup-network site.test "
          "--setup-command 'grep -q {} package.json || getent hosts site.test'");
    expect_field(run_commands("", "echo [] >package.json"), "reason", "setup_needs_network");
    commit_in_repo("echo later >b.txt");
    sh_ok("rm tools/worker.py");
    expect_field(recheck("$ID", ""), "reason", "setup_needs_network");
    const char *pending = scratch_text("%s", getenv("ID"));
    struct ended run = ended_as(sh("skep review $ID --approve --json"));
    expect_completed(run);
    expect_field(run, "base", id_of("main"));
    expect_field(run, "base_branch", "refs/heads/main");
    expect_refusal(scratch_text("skep recheck %s", pending), "was resumed");
}

Test(ci_recheck, needs_no_key_and_hands_the_worker_on_to_a_continued_run)
{
    scratch_go_offline();
    setenv("OPENAI_API_KEY", "sk-0123456789abcdef0123456789", 1);
    run_edit("--broker openai");
    unsetenv("OPENAI_API_KEY");
    expect_completed(recheck("$ID", ""));
    setenv("OPENAI_API_KEY", "sk-0123456789abcdef0123456789", 1);
    struct ended run = run_json("--continue $ID more");
    expect_field(run, "worker", "custom");
    expect_field(run, "provider.api_key_env", "OPENAI_API_KEY");
    expect_field(run, "base_branch", "refs/heads/main");
}

Test(ci_recheck, verifies_a_pull_request_again_on_its_moved_target)
{
    commit_in_repo("git checkout -qb pr; " EDIT);
    expect_completed(run_json("repo --caste verifier --diff-base main"));
    const char *id = scratch_text("%s", getenv("ID")), *commit = id_of("pr");
    commit_in_repo("echo later >a.txt");
    expect_lacks(sh_ok("skep review $ID"), "has moved");
    commit_in_repo("git checkout -q main; echo '! grep two long.txt' >check.sh");
    expect_has(sh_ok("skep review $ID"), "main has moved by 1 commit");
    struct ended run = recheck(id, "");
    expect_status(run.ran, 3);
    expect_field(run, "base", commit);
    expect_field(run, "diff_base.tip", id_of("main"));
    expect_completed(recheck(id, "--onto main~"));
}

Test(ci_recheck, refuses_what_it_cannot_recheck)
{
    run_commands("", "true");
    expect_refusal("skep recheck $ID", "no patch to recheck: the worker made no change");
    run_json("repo --caste verifier");
    expect_refusal("skep recheck $ID", "without --diff-base");
    run_edit("");
    expect_refusal("skep recheck $ID --onto absent", "absent names no commit");
    struct ran damaged = sh("echo >>$PATCH; skep recheck $ID");
    cr_assert_neq(damaged.status, 0);
    expect_has(damaged.err, "is damaged");
    run_start("", "change(); wait()");
    expect_refusal("skep recheck $ID", "still going");
    sh_ok("skep cancel $ID");
    run_await();
}
